package peers;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/** The second mini-batch: keeps each term's totals, and writes those that changed, once each. */
final class Ranker {
  private final Map<Integer, Map<String, Integer>> changedCounts = new HashMap<>();
  private final Map<String, Double> changedWeights = new HashMap<>();
  private final Keys keys;
  private final Redis redis;
  private long unsentEvents;

  Ranker(Keys keys, Redis redis) {
    this.keys = keys;
    this.redis = redis;
  }

  /** Returns the term's new total, for the caller to store. A new term's stored total is null. */
  Tally add(String term, Tally stored, Tally increase) {
    Tally total = stored == null ? new Tally() : stored;
    total.add(increase);
    unsentEvents += increase.events();
    changedWeights.put(term, total.weight);
    for (int hour : increase.hours) {
      changedCounts.computeIfAbsent(hour, key -> new HashMap<>()).put(term, total.countIn(hour));
    }
    return total;
  }

  void flush() {
    changedCounts.forEach((hour, counts) -> queue(keys.hourly(hour), counts, String::valueOf));
    queue(keys.decayed(), changedWeights, weight -> Redis.number(Decay.score(weight)));
    changedCounts.clear();
    changedWeights.clear();
    redis.send(unsentEvents);
    unsentEvents = 0;
  }

  /** Redis takes a long tail much faster in its set's own order, best first. */
  private <V extends Comparable<V>> void queue(
      String key, Map<String, V> values, Function<V, String> score) {
    var entries = new ArrayList<>(values.entrySet());
    entries.sort(Map.Entry.<String, V>comparingByValue()
        .thenComparing(Map.Entry.comparingByKey()).reversed());
    var items = new ArrayList<String>(2 * entries.size());
    for (var entry : entries) {
      items.add(score.apply(entry.getValue()));
      items.add(entry.getKey());
    }
    redis.queueInParts("ZADD", key, items);
  }
}
