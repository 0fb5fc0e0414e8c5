package peers;

import java.io.Serializable;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Where a run reads and writes, and the settings that all peers have in common. */
record Job(String brokers, String topic, String group, URI redis, Keys keys)
    implements Serializable {
  static final int PARALLELISM = 2;
  static final Duration DEDUP_WINDOW = Duration.ofHours(24);
  static final Duration FLUSH_INTERVAL = Duration.ofSeconds(5);
  /** The first mini-batch flushes this long before the second, which then has all its output. */
  static final Duration COMBINER_LEAD = FLUSH_INTERVAL.dividedBy(2);

  static Job parse(List<String> flags) {
    return new Job(
        value(flags, "-b"),
        value(flags, "-t"),
        value(flags, "--group"),
        URI.create(value(flags, "--redis")),
        new Keys(value(flags, "--namespace")));
  }

  private static String value(List<String> flags, String flag) {
    int position = flags.indexOf(flag);
    if (position < 0 || position + 1 == flags.size()) {
      throw new IllegalArgumentException(flag + " needs a value");
    }
    return flags.get(position + 1);
  }

  /** Large fetches, and no checksums, which hotsieve's client does not verify either. */
  Properties consumerProperties() {
    var properties = new Properties();
    properties.put("bootstrap.servers", brokers);
    properties.put("auto.offset.reset", "earliest");
    properties.put("max.partition.fetch.bytes", String.valueOf(8 << 20));
    properties.put("receive.buffer.bytes", String.valueOf(4 << 20));
    properties.put("max.poll.records", "5000");
    properties.put("fetch.max.wait.ms", "50");
    properties.put("check.crcs", "false");
    return properties;
  }

  KafkaConsumer<byte[], byte[]> consumer() {
    var bytes = new ByteArrayDeserializer();
    return new KafkaConsumer<>(consumerProperties(), bytes, bytes);
  }

  /** How many records each partition holds, given that its offsets start at 0 and have no gaps. */
  Map<TopicPartition, Long> backlog() {
    try (var consumer = consumer()) {
      return consumer.endOffsets(consumer.partitionsFor(topic).stream()
          .map(info -> new TopicPartition(topic, info.partition()))
          .collect(Collectors.toSet()));
    }
  }
}
