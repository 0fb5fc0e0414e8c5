package peers;

import java.util.Arrays;

/** A term's hourly counts and decayed weight, in one value so that state is read once a term. */
public final class Tally {
  private static final int[] NONE = {};

  // Public so that Flink serialises them without Kryo.
  public double weight;
  public int[] hours = NONE;
  public int[] counts = NONE;

  void add(Event event) {
    weight += Decay.weight(event.timeMs);
    add(event.hour(), 1);
  }

  void add(Tally other) {
    weight += other.weight;
    for (int i = 0; i < other.hours.length; i++) {
      add(other.hours[i], other.counts[i]);
    }
  }

  private void add(int hour, int count) {
    int slot = slot(hour);
    if (slot == hours.length) {
      hours = Arrays.copyOf(hours, slot + 1);
      counts = Arrays.copyOf(counts, slot + 1);
      hours[slot] = hour;
    }
    counts[slot] += count;
  }

  int events() {
    int events = 0;
    for (int count : counts) {
      events += count;
    }
    return events;
  }

  /** The count of an hour that has one. */
  int countIn(int hour) {
    return counts[slot(hour)];
  }

  private int slot(int hour) {
    int slot = 0;
    while (slot < hours.length && hours[slot] != hour) {
      slot++;
    }
    return slot;
  }
}
