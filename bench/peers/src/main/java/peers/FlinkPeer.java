package peers;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FileUtils;

/** The job in Flink's DataStream API, on a cluster inside this JVM. */
final class FlinkPeer {
  private FlinkPeer() {}

  static void run(Job job, String stateBackend) throws Exception {
    Path scratch = Files.createTempDirectory("flink-peer");
    try {
      var flink = StreamExecutionEnvironment.createLocalEnvironment(
          Job.PARALLELISM, configuration(stateBackend, scratch));
      flink.fromSource(source(job), WatermarkStrategy.noWatermarks(), "events")
          .keyBy(event -> event.id, Types.STRING)
          .filter(new FlinkStages.Dedup())
          .transform("combine", FlinkStages.TERM_TALLY, new FlinkStages.Combine(job))
          .keyBy(termTally -> termTally.f0, Types.STRING)
          .transform("rank", Types.VOID, new FlinkStages.Rank(job));
      flink.execute();
    } finally {
      FileUtils.deleteDirectory(scratch.toFile());
    }
  }

  private static Configuration configuration(String stateBackend, Path scratch) {
    var settings = new Configuration();
    settings.setString("state.backend.type", stateBackend);
    settings.setString("state.backend.rocksdb.use-bloom-filter", "true");
    // The processors are the limit, not the disk.
    settings.setString("state.backend.rocksdb.compression.per.level", "NO_COMPRESSION");
    settings.setString("taskmanager.memory.managed.size", "4 gb");
    settings.setString("pipeline.object-reuse", "true");
    // Fails, rather than slows down, should a type ever fall back to Kryo.
    settings.setString("pipeline.generic-types", "false");
    settings.setString("execution.checkpointing.interval", "30 s");
    settings.setString("execution.checkpointing.min-pause", "30 s");
    settings.setString("execution.checkpointing.incremental", "true");
    settings.setString("execution.checkpointing.dir", scratch.toUri().toString());
    settings.setString("io.tmp.dirs", scratch.toString());
    settings.setString("restart-strategy.type", "none");
    settings.setString("rest.bind-address", "127.0.0.1");
    settings.setString("jobmanager.bind-host", "127.0.0.1");
    settings.setString("taskmanager.bind-host", "127.0.0.1");
    return settings;
  }

  private static KafkaSource<Event> source(Job job) {
    return KafkaSource.<Event>builder()
        .setProperties(job.consumerProperties())
        .setTopics(job.topic())
        .setGroupId(job.group())
        .setStartingOffsets(OffsetsInitializer.earliest())
        .setBounded(OffsetsInitializer.latest())
        .setValueOnlyDeserializer(new Parse())
        .build();
  }

  private static final class Parse extends AbstractDeserializationSchema<Event> {
    private static final long serialVersionUID = 1;

    @Override
    public Event deserialize(byte[] json) {
      return EventParser.parse(json);
    }
  }
}
