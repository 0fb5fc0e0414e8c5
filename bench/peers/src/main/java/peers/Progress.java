package peers;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** The run's counters and clock. They are static, since all of a peer's tasks share one JVM. */
final class Progress {
  private static final LongAdder READ = new LongAdder();
  private static final LongAdder COUNTED = new LongAdder();
  private static final LongAdder DUPLICATES = new LongAdder();
  private static final AtomicLong FIRST_RECORD_NANOS = new AtomicLong();
  private static final AtomicLong LAST_REPLY_NANOS = new AtomicLong(Long.MIN_VALUE);

  private Progress() {}

  static void countRead() {
    if (FIRST_RECORD_NANOS.get() == 0) {
      FIRST_RECORD_NANOS.compareAndSet(0, System.nanoTime());
    }
    READ.increment();
  }

  /** Counts the verdict on an event, and passes it on. */
  static boolean countVerdict(boolean fresh) {
    (fresh ? COUNTED : DUPLICATES).increment();
    return fresh;
  }

  static void noteReply() {
    LAST_REPLY_NANOS.accumulateAndGet(System.nanoTime(), Math::max);
  }

  static long counted() {
    return COUNTED.sum();
  }

  static long verdicts() {
    return COUNTED.sum() + DUPLICATES.sum();
  }

  /** The summary that {@code hotsieve run --json} prints. A peer rejects and skips nothing. */
  static String summary() {
    double seconds = (LAST_REPLY_NANOS.get() - FIRST_RECORD_NANOS.get()) / 1e9;
    return """
        {"read":%s,"counted":%s,"duplicates":%s,"rejected":0,"skipped":0,"seconds":%s}"""
        .formatted(READ, COUNTED, DUPLICATES, seconds);
  }
}
