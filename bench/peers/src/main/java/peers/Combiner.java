package peers;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** The first mini-batch: sums fresh events by term before the shuffle, and writes their users. */
final class Combiner {
  private final Map<String, Tally> tallies = new HashMap<>();
  private final Map<Integer, List<String>> usersByHour = new HashMap<>();
  private final Keys keys;
  private final Redis redis;

  Combiner(Keys keys, Redis redis) {
    this.keys = keys;
    this.redis = redis;
  }

  void add(Event event) {
    tallies.computeIfAbsent(event.term, term -> new Tally()).add(event);
    usersByHour.computeIfAbsent(event.hour(), hour -> new ArrayList<>()).add(event.user);
  }

  void flush(BiConsumer<String, Tally> downstream) {
    usersByHour.forEach((hour, users) -> redis.queueInParts("PFADD", keys.users(hour), users));
    usersByHour.clear();
    redis.send();
    tallies.forEach(downstream);
    tallies.clear();
  }
}
