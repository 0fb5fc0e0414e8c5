package peers;

import java.time.Instant;

/** Forward decay: an event weighs twice as much as one a half-life before it. */
final class Decay {
  /** The time at which an event weighs 1. A double holds the weights of 255 days either side. */
  static final long LANDMARK_MS = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();

  private static final double HALF_LIFE_MS = 6 * Event.HOUR_MS;
  private static final double LN_2 = Math.log(2);

  private Decay() {}

  static double weight(long timeMs) {
    return Math.exp(LN_2 * (timeMs - LANDMARK_MS) / HALF_LIFE_MS);
  }

  /** A sum of weights as hotsieve stores it: its base-2 logarithm, against the epoch. */
  static double score(double weight) {
    return LANDMARK_MS / HALF_LIFE_MS + Math.log(weight) / LN_2;
  }
}
