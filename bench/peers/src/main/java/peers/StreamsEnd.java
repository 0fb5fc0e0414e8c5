package peers;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** Finds the end of a run by counting events at each stage: Kafka Streams has no end of input. */
final class StreamsEnd {
  private final CompletableFuture<Void> reached = new CompletableFuture<>();
  private final LongAdder ranked = new LongAdder();
  private final AtomicLong flushed = new AtomicLong();
  private final long records;

  StreamsEnd(long records) {
    this.records = records;
  }

  boolean allDeduplicated() {
    return Progress.verdicts() == records;
  }

  void countRanked(long events) {
    ranked.add(events);
  }

  boolean allRanked() {
    return allDeduplicated() && ranked.sum() == Progress.counted();
  }

  void countFlushed(long events) {
    long total = flushed.addAndGet(events);
    if (allDeduplicated() && total == Progress.counted()) {
      reached.complete(null);
    }
  }

  void fail(Throwable failure) {
    reached.completeExceptionally(failure);
  }

  /** Returns once the last write is on its way. Closing a stage waits for Redis's reply. */
  void await() {
    reached.join();
  }
}
