package peers;

import java.time.Duration;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;

/** The processors of {@link StreamsPeer}. */
final class StreamsStages {
  static final String SEEN = "seen";
  static final String TOTALS = "totals";

  private StreamsStages() {}

  /** Flushes on a timer, and as soon as its input has ended. */
  private abstract static class MiniBatch<V> extends ContextualProcessor<String, V, String, Tally> {
    private static final Duration TICK = Duration.ofMillis(20);

    final Job job;
    final StreamsEnd end;
    Redis redis;
    long bufferedEvents;
    private long dueMs;

    MiniBatch(Job job, StreamsEnd end, Duration lead) {
      this.job = job;
      this.end = end;
      dueMs = System.currentTimeMillis() + Job.FLUSH_INTERVAL.minus(lead).toMillis();
    }

    abstract boolean inputEnded();

    abstract void flush(long nowMs);

    @Override
    public void init(ProcessorContext<String, Tally> context) {
      super.init(context);
      redis = new Redis(job.redis());
      context.schedule(TICK, PunctuationType.WALL_CLOCK_TIME, nowMs -> {
        if (nowMs >= dueMs || inputEnded()) {
          flush(nowMs);
          bufferedEvents = 0;
          dueMs = nowMs + Job.FLUSH_INTERVAL.toMillis();
        }
      });
    }

    @Override
    public void close() {
      if (redis != null) {
        redis.close();
      }
      if (bufferedEvents > 0) {
        end.fail(new IllegalStateException("a task was closed in the middle of a mini-batch"));
      }
    }
  }

  static final class DedupAndCombine extends MiniBatch<Event> {
    private static final Duration EXPIRY_INTERVAL = Duration.ofHours(1);

    private Combiner combiner;
    private KeyValueStore<String, Long> firstSeenMs;

    DedupAndCombine(Job job, StreamsEnd end) {
      super(job, end, Job.COMBINER_LEAD);
    }

    @Override
    public void init(ProcessorContext<String, Tally> context) {
      super.init(context);
      combiner = new Combiner(job.keys(), redis);
      firstSeenMs = context.getStateStore(SEEN);
      context.schedule(EXPIRY_INTERVAL, PunctuationType.WALL_CLOCK_TIME, this::expire);
    }

    @Override
    public void process(Record<String, Event> event) {
      Long earlier = firstSeenMs.putIfAbsent(event.key(), context().currentSystemTimeMs());
      if (Progress.countVerdict(earlier == null)) {
        combiner.add(event.value());
        bufferedEvents++;
      }
    }

    @Override
    boolean inputEnded() {
      return end.allDeduplicated();
    }

    @Override
    void flush(long nowMs) {
      combiner.flush((term, tally) -> context().forward(new Record<>(term, tally, nowMs)));
    }

    private void expire(long nowMs) {
      try (var ids = firstSeenMs.all()) {
        ids.forEachRemaining(id -> {
          if (nowMs - id.value > Job.DEDUP_WINDOW.toMillis()) {
            firstSeenMs.delete(id.key);
          }
        });
      }
    }
  }

  static final class Rank extends MiniBatch<Tally> {
    private Ranker ranker;
    private KeyValueStore<String, Tally> totals;

    Rank(Job job, StreamsEnd end) {
      super(job, end, Duration.ZERO);
    }

    @Override
    public void init(ProcessorContext<String, Tally> context) {
      super.init(context);
      ranker = new Ranker(job.keys(), redis);
      totals = context.getStateStore(TOTALS);
    }

    @Override
    public void process(Record<String, Tally> increase) {
      String term = increase.key();
      totals.put(term, ranker.add(term, totals.get(term), increase.value()));
      int events = increase.value().events();
      bufferedEvents += events;
      end.countRanked(events);
    }

    @Override
    boolean inputEnded() {
      return end.allRanked();
    }

    @Override
    void flush(long nowMs) {
      ranker.flush();
      end.countFlushed(bufferedEvents);
    }
  }
}
