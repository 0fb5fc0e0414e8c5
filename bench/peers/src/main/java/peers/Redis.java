package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A pipelining client for commands whose reply is one value. One batch is in flight, on a thread
 * of its own, while the caller gathers the next.
 */
final class Redis implements AutoCloseable {
  /** Even, so that a command is never split between a score and its term. */
  private static final int MAX_ITEMS = 2000;
  private static final String NIL = "$-1";

  private final ExecutorService sender = Executors.newSingleThreadExecutor();
  private final Socket socket;
  private final BufferedReader input;
  private CompletableFuture<List<String>> inFlight = CompletableFuture.completedFuture(List.of());
  private byte[] batch = new byte[1 << 16];
  private int length;
  private int commands;

  Redis(URI address) {
    try {
      socket = new Socket(address.getHost(), address.getPort());
      socket.setTcpNoDelay(true);
      input = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8), 1 << 16);
    } catch (IOException failure) {
      throw new UncheckedIOException("cannot connect to " + address, failure);
    }
  }

  /** Faster than the JDK's own conversion. */
  static String number(double value) {
    return NumberOutput.toString(value, true);
  }

  void queue(String command, String key, String... arguments) {
    queueWhole(command, key, Arrays.asList(arguments));
  }

  /** Queues a variadic command, in as many parts as its items need. */
  void queueInParts(String command, String key, List<String> items) {
    for (int start = 0; start < items.size(); start += MAX_ITEMS) {
      queueWhole(command, key, items.subList(start, Math.min(start + MAX_ITEMS, items.size())));
    }
  }

  /** Sends a batch that brings no event into the rankings. */
  void send() {
    send(0);
  }

  /** If anything is queued, waits for the batch before and starts sending it. */
  void send(long rankedEvents) {
    if (commands == 0) {
      return;
    }
    await();
    byte[] bytes = Arrays.copyOf(batch, length);
    int expected = commands;
    inFlight = CompletableFuture.supplyAsync(() -> exchange(bytes, expected, rankedEvents), sender);
    length = 0;
    commands = 0;
  }

  /** The replies to the last batch sent, with null for nil. */
  List<String> await() {
    return inFlight.join();
  }

  @Override
  public void close() {
    await();
    sender.shutdown();
    try {
      socket.close();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private void queueWhole(String command, String key, List<String> arguments) {
    writeHeader('*', 2 + arguments.size());
    writeString(command);
    writeString(key);
    arguments.forEach(this::writeString);
    commands++;
  }

  private void writeString(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    writeHeader('$', bytes.length);
    reserve(bytes.length + 2);
    System.arraycopy(bytes, 0, batch, length, bytes.length);
    length += bytes.length;
    endLine();
  }

  private void writeHeader(char type, int size) {
    reserve("*2147483647\r\n".length());
    batch[length++] = (byte) type;
    length = NumberOutput.outputInt(size, batch, length);
    endLine();
  }

  private void endLine() {
    batch[length++] = '\r';
    batch[length++] = '\n';
  }

  private void reserve(int bytes) {
    if (length + bytes > batch.length) {
      batch = Arrays.copyOf(batch, 2 * (length + bytes));
    }
  }

  private List<String> exchange(byte[] bytes, int expected, long rankedEvents) {
    try {
      socket.getOutputStream().write(bytes);
      var replies = new ArrayList<String>(expected);
      while (replies.size() < expected) {
        replies.add(readReply());
      }
      Progress.noteReply(rankedEvents);
      return replies;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private String readReply() throws IOException {
    String line = input.readLine();
    if (line == null || line.startsWith("-")) {
      throw new IOException(line == null ? "Redis hung up" : "Redis answered " + line);
    }
    if (line.equals(NIL)) {
      return null;
    }
    return line.startsWith("$") ? input.readLine() : line;
  }
}
