package peers;

import java.util.Properties;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;

/** The job in Kafka Streams, with stores in memory that are backed by changelogs. */
final class StreamsPeer {
  private StreamsPeer() {}

  static void run(Job job) throws InterruptedException, ExecutionException {
    var end = new StreamsEnd(job.backlog().values().stream().mapToLong(Long::longValue).sum());
    var streams = new KafkaStreams(topology(job, end), properties(job));
    try (streams) {
      streams.setUncaughtExceptionHandler(failure -> {
        end.fail(failure);
        return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
      });
      streams.start();
      end.await();
    }
    streams.cleanUp();
    deleteInternalTopics(job);
  }

  private static Topology topology(Job job, StreamsEnd end) {
    var builder = new StreamsBuilder()
        .addStateStore(store(StreamsStages.SEEN, Serdes.Long()))
        .addStateStore(store(StreamsStages.TOTALS, StreamsSerdes.TALLY));
    builder.stream(job.topic(), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .map((key, json) -> {
          Event event = EventParser.parse(json);
          return KeyValue.pair(event.id, event);
        })
        .repartition(shuffle(StreamsSerdes.EVENT))
        .process(() -> new StreamsStages.DedupAndCombine(job, end), StreamsStages.SEEN)
        .repartition(shuffle(StreamsSerdes.TALLY))
        .process(() -> new StreamsStages.Rank(job, end), StreamsStages.TOTALS);
    return builder.build();
  }

  private static <V> StoreBuilder<?> store(String name, Serde<V> values) {
    return Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore(name), Serdes.String(), values);
  }

  /** One partition a thread, which makes the mini-batches as large as they can be. */
  private static <V> Repartitioned<String, V> shuffle(Serde<V> values) {
    return Repartitioned.with(Serdes.String(), values).withNumberOfPartitions(Job.PARALLELISM);
  }

  private static Properties properties(Job job) {
    Properties properties = job.consumerProperties();
    properties.put("application.id", job.group());
    properties.put("num.stream.threads", Job.PARALLELISM);
    properties.put("processing.guarantee", "at_least_once");
    properties.put("buffered.records.per.partition", 20_000);
    properties.put("max.task.idle.ms", -1);
    properties.put("poll.ms", 20);
    // A thread learns of a rebalance by heartbeat, and one follows the first records.
    properties.put("heartbeat.interval.ms", 200);
    properties.put("producer.acks", "1");
    properties.put("producer.enable.idempotence", false);
    properties.put("producer.batch.size", 512 << 10);
    properties.put("producer.buffer.memory", 128 << 20);
    properties.put("producer.linger.ms", 50);
    return properties;
  }

  /** Left in place, they would fill the disk and be compacted during another contender's run. */
  private static void deleteInternalTopics(Job job)
      throws InterruptedException, ExecutionException {
    try (var admin = Admin.create(job.consumerProperties())) {
      var topics = admin.listTopics().names().get().stream()
          .filter(topic -> topic.startsWith(job.group() + "-"))
          .toList();
      admin.deleteTopics(topics).all().get();
    }
  }
}
