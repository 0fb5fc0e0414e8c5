package peers;

import java.io.Serializable;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The names of a namespace's keys in Redis. An hour is counted from the epoch. */
record Keys(String namespace) implements Serializable {
  private static final DateTimeFormatter HOUR_FORMAT =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HHmm'Z'").withZone(ZoneOffset.UTC);
  private static final Map<Integer, String> HOUR_LABELS = new ConcurrentHashMap<>();

  String hourly(int hour) {
    return key("terms:hour:", label(hour));
  }

  String users(int hour) {
    return key("uniques:users:hour:", label(hour));
  }

  String decayed() {
    return key("terms:", "decayed");
  }

  /** Tells a reader that the decayed ranking holds weights against this time, not scores. */
  String landmark() {
    return key("terms:", "landmark");
  }

  String seen(String id) {
    return key("seen:", id);
  }

  private String key(String kind, String name) {
    return "hotsieve:{" + namespace + "}:" + kind + name;
  }

  private static String label(int hour) {
    return HOUR_LABELS.computeIfAbsent(
        hour, missing -> HOUR_FORMAT.format(Instant.ofEpochMilli(missing * Event.HOUR_MS)));
  }
}
