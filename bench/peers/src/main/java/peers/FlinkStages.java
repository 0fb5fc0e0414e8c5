package peers;

import java.io.IOException;
import java.time.Duration;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** The operators of {@link FlinkPeer}. */
final class FlinkStages {
  static final TypeInformation<Tuple2<String, Tally>> TERM_TALLY =
      Types.TUPLE(Types.STRING, Types.POJO(Tally.class));

  private FlinkStages() {}

  static final class Dedup extends RichFilterFunction<Event> {
    private static final long serialVersionUID = 1;

    private transient ValueState<Boolean> seen;

    @Override
    public void open(OpenContext context) {
      var descriptor = new ValueStateDescriptor<>("seen", Types.BOOLEAN);
      // Background clean-up would tax every access, and find nothing to clean within a run.
      descriptor.enableTimeToLive(
          StateTtlConfig.newBuilder(Job.DEDUP_WINDOW).disableCleanupInBackground().build());
      seen = getRuntimeContext().getState(descriptor);
    }

    @Override
    public boolean filter(Event event) throws IOException {
      boolean fresh = seen.value() == null;
      if (fresh) {
        seen.update(true);
      }
      return Progress.countVerdict(fresh);
    }
  }

  /** Flushes on a timer, before a checkpoint and at the end, so its buffer need not be state. */
  private abstract static class MiniBatch<I, O> extends AbstractStreamOperator<O>
      implements OneInputStreamOperator<I, O> {
    private static final long serialVersionUID = 1;

    final Job job;
    transient Redis redis;
    private final Duration lead;

    MiniBatch(Job job, Duration lead) {
      this.job = job;
      this.lead = lead;
    }

    abstract void flush();

    @Override
    public void open() throws Exception {
      redis = new Redis(job.redis());
      long intervalMs = Job.FLUSH_INTERVAL.toMillis();
      long firstMs = intervalMs - lead.toMillis();
      getProcessingTimeService().scheduleAtFixedRate(time -> flush(), firstMs, intervalMs);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) {
      finish();
    }

    @Override
    public void finish() {
      flush();
      redis.await();
    }

    @Override
    public void close() throws Exception {
      if (redis != null) {
        redis.close();
      }
      super.close();
    }
  }

  static final class Combine extends MiniBatch<Event, Tuple2<String, Tally>> {
    private static final long serialVersionUID = 1;

    private transient Combiner combiner;

    Combine(Job job) {
      super(job, Job.COMBINER_LEAD);
    }

    @Override
    public void open() throws Exception {
      super.open();
      combiner = new Combiner(job.keys(), redis);
    }

    @Override
    public void processElement(StreamRecord<Event> element) {
      combiner.add(element.getValue());
    }

    @Override
    void flush() {
      combiner.flush((term, tally) -> output.collect(new StreamRecord<>(Tuple2.of(term, tally))));
    }
  }

  static final class Rank extends MiniBatch<Tuple2<String, Tally>, Void> {
    private static final long serialVersionUID = 1;

    private transient Ranker ranker;
    private transient ValueState<Tally> total;

    Rank(Job job) {
      super(job, Duration.ZERO);
    }

    @Override
    public void open() throws Exception {
      super.open();
      ranker = new Ranker(job.keys(), redis);
      total = getRuntimeContext().getState(new ValueStateDescriptor<>("total", Tally.class));
    }

    @Override
    public void processElement(StreamRecord<Tuple2<String, Tally>> element) throws IOException {
      total.update(ranker.add(element.getValue().f0, total.value(), element.getValue().f1));
    }

    @Override
    void flush() {
      ranker.flush();
    }
  }
}
