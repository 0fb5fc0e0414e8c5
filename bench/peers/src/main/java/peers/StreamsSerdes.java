package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** Compact binary forms for the topics and stores of {@link StreamsPeer}. */
final class StreamsSerdes {
  /** Leaves out the id, which is the record's key. */
  static final Serde<Event> EVENT =
      Serdes.serdeFrom((topic, event) -> encode(event), (topic, bytes) -> decodeEvent(bytes));
  static final Serde<Tally> TALLY =
      Serdes.serdeFrom((topic, tally) -> encode(tally), (topic, bytes) -> decodeTally(bytes));

  private static final int HOUR_BYTES = 2 * Integer.BYTES;

  private StreamsSerdes() {}

  private static byte[] encode(Event event) {
    byte[] user = event.user.getBytes(UTF_8);
    byte[] term = event.term.getBytes(UTF_8);
    return ByteBuffer.allocate(Long.BYTES + Integer.BYTES + user.length + term.length)
        .putLong(event.timeMs).putInt(user.length).put(user).put(term).array();
  }

  private static byte[] encode(Tally tally) {
    var buffer = ByteBuffer.allocate(Double.BYTES + tally.hours.length * HOUR_BYTES);
    buffer.putDouble(tally.weight).asIntBuffer().put(tally.hours).put(tally.counts);
    return buffer.array();
  }

  private static Event decodeEvent(byte[] bytes) {
    var buffer = ByteBuffer.wrap(bytes);
    var event = new Event();
    event.timeMs = buffer.getLong();
    int userLength = buffer.getInt();
    int termStart = buffer.position() + userLength;
    event.user = new String(bytes, buffer.position(), userLength, UTF_8);
    event.term = new String(bytes, termStart, bytes.length - termStart, UTF_8);
    return event;
  }

  private static Tally decodeTally(byte[] bytes) {
    if (bytes == null) {
      return null;
    }
    var buffer = ByteBuffer.wrap(bytes);
    var tally = new Tally();
    tally.weight = buffer.getDouble();
    tally.hours = new int[buffer.remaining() / HOUR_BYTES];
    tally.counts = new int[tally.hours.length];
    buffer.asIntBuffer().get(tally.hours).get(tally.counts);
    return tally;
  }
}
