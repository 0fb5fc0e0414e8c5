package peers;

/** One search. The fields are public so that Flink serialises it without Kryo. */
public final class Event {
  static final long HOUR_MS = 3_600_000;

  public String id;
  public String user;
  public String term;
  public long timeMs;

  int hour() {
    return (int) Math.floorDiv(timeMs, HOUR_MS);
  }
}
