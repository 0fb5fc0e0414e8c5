package peers;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** The run's counters and clock. They are static, since all of a peer's tasks share one JVM. */
final class Progress {
  private static final long SAMPLE_INTERVAL_MS = 50;

  private static final LongAdder READ = new LongAdder();
  private static final LongAdder COUNTED = new LongAdder();
  private static final LongAdder DUPLICATES = new LongAdder();
  private static final LongAdder VISIBLE = new LongAdder();
  private static final List<String> SAMPLES = new CopyOnWriteArrayList<>();
  private static final AtomicLong FIRST_RECORD_NANOS = new AtomicLong();
  private static final AtomicLong LAST_REPLY_NANOS = new AtomicLong(Long.MIN_VALUE);

  private Progress() {}

  static void countRead() {
    if (FIRST_RECORD_NANOS.get() == 0 && FIRST_RECORD_NANOS.compareAndSet(0, System.nanoTime())) {
      Executors.newSingleThreadScheduledExecutor()
          .scheduleAtFixedRate(Progress::sample, 0, SAMPLE_INTERVAL_MS, TimeUnit.MILLISECONDS);
    }
    READ.increment();
  }

  /** Counts the verdict on an event, and passes it on. */
  static boolean countVerdict(boolean fresh) {
    (fresh ? COUNTED : DUPLICATES).increment();
    return fresh;
  }

  /** Notes Redis's reply to a batch that brought so many events into the rankings. */
  static void noteReply(long rankedEvents) {
    VISIBLE.add(rankedEvents);
    LAST_REPLY_NANOS.accumulateAndGet(System.nanoTime(), Math::max);
  }

  static long counted() {
    return COUNTED.sum();
  }

  static long verdicts() {
    return COUNTED.sum() + DUPLICATES.sum();
  }

  /** What {@code hotsieve run --json} prints, plus samples. A peer rejects and skips nothing. */
  static String summary() {
    sample();
    return """
        {"read":%s,"counted":%s,"duplicates":%s,"rejected":0,"skipped":0,\
        "seconds":%s,"samples":%s}"""
        .formatted(READ, COUNTED, DUPLICATES, secondsAt(LAST_REPLY_NANOS.get()), SAMPLES);
  }

  /** The benchmark works out the wait from read to visible from these, as it does for hotsieve. */
  private static synchronized void sample() {
    SAMPLES.add("{\"seconds\":" + secondsAt(System.nanoTime())
        + ",\"read\":" + READ + ",\"visible\":" + VISIBLE + "}");
  }

  private static double secondsAt(long nanos) {
    return (nanos - FIRST_RECORD_NANOS.get()) / 1e9;
  }
}
