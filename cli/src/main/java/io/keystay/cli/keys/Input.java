package io.keystay.cli.keys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.keystay.cli.support.CommandException;
import io.keystay.cli.support.Progress;
import io.keystay.cli.support.TextFiles;
import io.keystay.kafka.internal.text.Printable;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.input.ProxyInputStream;

/**
 * A file's content, unzipped and without its byte-order mark.
 *
 * <p>Kafka hashes bytes, and the value beside a key may be binary. So nothing is decoded: in the
 * strings of this package each character stands for one byte, as in Latin-1.
 *
 * @param head the start of the content, which is still to be read from the stream
 */
record Input(String name, String head, InputStream stream) implements AutoCloseable {
  private static final int BUFFER = 1 << 16;

  static Input open(Path path, String name, Progress progress) throws IOException {
    boolean piped = path.toString().equals("-");
    long size = !piped && Files.isRegularFile(path) ? Files.size(path) : Progress.UNKNOWN;
    InputStream in = new Metered(piped ? System.in : Files.newInputStream(path), size, progress);
    in = new BufferedInputStream(in, BUFFER);
    if (peek(in, 2).equals("\u001f\u008b")) {
      in = new GZIPInputStream(in, BUFFER);
    }
    in = new BufferedInputStream(TextFiles.withoutMark(in), BUFFER);
    return new Input(name, peek(in, Rows.MAX_BYTES), in);
  }

  static byte[] bytes(String cell) {
    return cell.getBytes(ISO_8859_1);
  }

  static String shown(String cell) {
    return Printable.key(bytes(cell));
  }

  /** Returns the refusal of a line, given what is wrong with it, such as "has no key." */
  CommandException refusal(long line, String problem) {
    return new CommandException("Line " + line + " of " + name + " " + problem);
  }

  /** Returns a cell's bytes, unless they show that the file is in another format or encoding. */
  byte[] text(long line, String cell) {
    byte[] bytes = bytes(cell);
    for (byte b : bytes) {
      if (b <= 0) {
        if (Printable.keyAsText(bytes).isPresent()) {
          break;
        }
        throw refusal(
            line,
            ("is not UTF-8 text: %s. Save the keys as UTF-8 text, CSV or JSON, plain or gzipped."
                    + " For binary keys, read the topic with --topic.")
                .formatted(shown(cell)));
      }
    }
    return bytes;
  }

  @Override
  public void close() throws IOException {
    stream.close();
  }

  private static String peek(InputStream in, int length) throws IOException {
    in.mark(length);
    byte[] bytes = in.readNBytes(length);
    in.reset();
    return new String(bytes, ISO_8859_1);
  }

  private static final class Metered extends ProxyInputStream {
    private final long size;
    private final Progress progress;
    private long done;

    Metered(InputStream in, long size, Progress progress) {
      super(in);
      this.size = size;
      this.progress = progress;
    }

    @Override
    protected void afterRead(int count) {
      done += Math.max(0, count);
      progress.update(done, size);
    }

    /** Told that nothing is waiting in a pipe, gzip would drop all members after the first. */
    @Override
    public int available() {
      return 1;
    }
  }
}
