package peers;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.text.Normalizer;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Locale;

/** Reads the workload's events in one pass. It trusts their form, where hotsieve must check. */
final class EventParser {
  private static final JsonFactory JSON = new JsonFactory();

  private EventParser() {}

  static Event parse(byte[] json) {
    Progress.countRead();
    var event = new Event();
    try (JsonParser parser = JSON.createParser(json)) {
      parser.nextToken();
      for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
        parser.nextToken();
        switch (field) {
          case "event_id" -> event.id = parser.getText();
          case "user_id" -> event.user = parser.getText();
          case "term" -> event.term = normalise(parser.getText());
          case "timestamp" -> event.timeMs = epochMs(parser.getText());
          default -> parser.skipChildren();
        }
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    return event;
  }

  private static String normalise(String term) {
    return Normalizer.normalize(term, Normalizer.Form.NFKC).toLowerCase(Locale.ROOT).strip();
  }

  /** Reads {@code 2026-01-01T00:00:00.000Z} by position, far faster than a formatter does. */
  private static long epochMs(String time) {
    var second = LocalDateTime.of(
        digits(time, 0, 4), digits(time, 5, 7), digits(time, 8, 10),
        digits(time, 11, 13), digits(time, 14, 16), digits(time, 17, 19));
    return second.toEpochSecond(ZoneOffset.UTC) * 1000 + digits(time, 20, 23);
  }

  private static int digits(String text, int start, int end) {
    return Integer.parseInt(text, start, end, 10);
  }
}
