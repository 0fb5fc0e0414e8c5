package peers;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** The textbook recipe: {@code SET NX EX}, two {@code ZINCRBY} and a {@code PFADD} an event. */
final class RecipePeer {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);
  private static final String WINDOW_SECONDS = String.valueOf(Job.DEDUP_WINDOW.toSeconds());

  private RecipePeer() {}

  /** Each consumer has a pipeline of its own, so Redis works for one while another parses. */
  static void run(Job job) {
    var backlog = job.backlog();
    CompletableFuture.allOf(IntStream.range(0, Job.PARALLELISM)
        .mapToObj(share -> CompletableFuture.runAsync(
            () -> consume(job, backlog, share), task -> new Thread(task).start()))
        .toArray(CompletableFuture<?>[]::new)).join();
  }

  private static void consume(Job job, Map<TopicPartition, Long> backlog, int share) {
    var partitions = backlog.keySet().stream()
        .filter(partition -> partition.partition() % Job.PARALLELISM == share)
        .toList();
    long remaining = partitions.stream().mapToLong(backlog::get).sum();
    try (var consumer = job.consumer(); var redis = new Redis(job.redis())) {
      consumer.assign(partitions);
      while (remaining > 0) {
        var events = new ArrayList<Event>();
        consumer.poll(POLL_TIMEOUT).forEach(json -> events.add(EventParser.parse(json.value())));
        count(keepFresh(events, job.keys(), redis), job.keys(), redis);
        remaining -= events.size();
      }
      redis.queue("SET", job.keys().landmark(), String.valueOf(Decay.LANDMARK_MS));
      redis.send();
    }
  }

  private static List<Event> keepFresh(List<Event> events, Keys keys, Redis redis) {
    events.forEach(
        event -> redis.queue("SET", keys.seen(event.id), "1", "NX", "EX", WINDOW_SECONDS));
    redis.send();
    var replies = redis.await().iterator();
    var fresh = new ArrayList<Event>(events.size());
    for (Event event : events) {
      if (Progress.countVerdict(replies.next() != null)) {
        fresh.add(event);
      }
    }
    return fresh;
  }

  private static void count(List<Event> events, Keys keys, Redis redis) {
    for (Event event : events) {
      redis.queue("ZINCRBY", keys.hourly(event.hour()), "1", event.term);
      redis.queue("ZINCRBY", keys.decayed(), Redis.number(Decay.weight(event.timeMs)), event.term);
      redis.queue("PFADD", keys.users(event.hour()), event.user);
    }
    redis.send(events.size());
  }
}
