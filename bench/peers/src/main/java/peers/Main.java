package peers;

import java.util.List;

/** Runs the peer named by the first argument, and prints its summary. */
public final class Main {
  private Main() {}

  /** Takes the peer's name, then the flags that every contender is given. */
  public static void main(String[] args) {
    // A failure in any thread ends the run, which would otherwise wait for that thread's share.
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    try {
      run(args[0], Job.parse(List.of(args).subList(1, args.length)));
    } catch (Exception failure) {
      throw new IllegalStateException(args[0] + " failed", failure);
    }
    System.out.println(Progress.summary());
    System.exit(0);
  }

  private static void run(String peer, Job job) throws Exception {
    switch (peer) {
      case "flink-heap" -> FlinkPeer.run(job, "hashmap");
      case "flink-rocksdb" -> FlinkPeer.run(job, "rocksdb");
      case "kafka-streams" -> StreamsPeer.run(job);
      case "recipe" -> RecipePeer.run(job);
      default -> throw new IllegalArgumentException("no peer is called " + peer);
    }
  }
}
