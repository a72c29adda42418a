package io.keystay.kafka.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A file that all processes of a soak append to, which gives their acknowledgements and deliveries
 * one order. A line that a kill has torn lacks its end mark, and is skipped.
 */
final class Journal {
  private static final Pattern LINE = Pattern.compile("\n(\\w+) ([^\n;]+);");

  private final Path file;
  private FileOutputStream out;
  private long bytesRead;

  Journal(Path directory) {
    this.file = directory.resolve("journal");
  }

  void acknowledged(Entry entry) {
    append("acknowledged", entry);
  }

  void delivered(Entry entry) {
    append("delivered", entry);
  }

  synchronized void append(String event, Entry entry) {
    try {
      if (out == null) {
        out = new FileOutputStream(file.toFile(), /* append= */ true);
      }
      out.write(("\n" + event + " " + entry + ";").getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Enters in the ledger what has been written since the last call. */
  void readInto(Ledger ledger) {
    read(
        (event, entry) -> {
          if (event.equals("acknowledged")) {
            ledger.acknowledged(entry);
          } else {
            ledger.delivered(entry);
          }
        });
  }

  /** Shows the events that have been written since the last call. */
  void read(BiConsumer<String, Entry> action) {
    try (var in = new RandomAccessFile(file.toFile(), "rw")) {
      byte[] fresh = new byte[Math.toIntExact(in.length() - bytesRead)];
      in.seek(bytesRead);
      in.readFully(fresh);
      int end = 0;
      for (Matcher line = LINE.matcher(new String(fresh, UTF_8)); line.find(); end = line.end()) {
        action.accept(line.group(1), Entry.parse(line.group(2)));
      }
      bytesRead += end;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
