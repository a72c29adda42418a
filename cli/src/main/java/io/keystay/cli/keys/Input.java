package io.keystay.cli.keys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.commons.io.ByteOrderMark.UTF_16BE;
import static org.apache.commons.io.ByteOrderMark.UTF_16LE;

import io.keystay.cli.CommandException;
import io.keystay.cli.Progress;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.commons.io.input.ReaderInputStream;

/**
 * A file's content, unzipped and without its byte-order mark.
 *
 * <p>Kafka hashes bytes, so nothing is decoded: each character stands for one byte, as in Latin-1.
 * Line and CSV readers gather a row of any length, so this one stops them at {@link #MAX_ROW}.
 */
final class Input extends Reader {
  /** The size of the largest record that Kafka takes by default. */
  private static final int MAX_ROW = 1 << 20;

  /** No less than a line or CSV reader asks for beyond the row that it is on. */
  private static final int READ_AHEAD = 1 << 14;

  private static final int BUFFER = 1 << 16;
  private static final String GZIP = "\u001f\u008b";

  /** Formats that would otherwise pass for binary keys, by a pattern for their first bytes. */
  private static final Map<String, String> OTHER_FORMATS =
      Map.of(
          "PK\3\4", "a workbook or a zip archive",
          "\u00d0\u00cf\u0011\u00e0", "a workbook",
          "PAR1\u0015", "a Parquet file",
          "Obj\1", "an Avro file",
          "(?s).{257}ustar *\0", "a tar archive",
          "7z\u00bc\u00af", "a 7-Zip archive",
          "BZh[1-9]1AY&SY", "compressed with bzip2",
          "\4\"M\u0018", "compressed with LZ4",
          "\\(\u00b5/\u00fd", "compressed with zstd",
          "\u00fd7zXZ", "compressed with xz");

  private final String name;
  private final String head;
  private final Reader reader;
  private long line = 1;
  private long sinceRowStart;

  private Input(String name, InputStream raw) throws IOException {
    InputStream in = new BufferedInputStream(raw, BUFFER);
    if (peek(in, GZIP.length()).equals(GZIP)) {
      in = new GZIPInputStream(in, BUFFER);
    }
    in = new BufferedInputStream(withoutMark(in), BUFFER);
    this.name = name;
    this.head = peek(in, MAX_ROW + READ_AHEAD);
    this.reader = new InputStreamReader(in, ISO_8859_1);
    OTHER_FORMATS.forEach(
        (magic, format) -> {
          if (Pattern.compile(magic).matcher(head).lookingAt()) {
            throw new CommandException(
                name + " is " + format + ". Give its keys as text or CSV, plain or gzipped.");
          }
        });
    if (head.lines().findFirst().orElse("").length() > MAX_ROW) {
      throw overlong();
    }
  }

  static Input open(Path path, Progress progress) throws IOException {
    boolean piped = isStandardInput(path);
    long size = !piped && Files.isRegularFile(path) ? Files.size(path) : Progress.UNKNOWN;
    InputStream raw = piped ? System.in : Files.newInputStream(path);
    try {
      return new Input(name(path), new Metered(raw, size, progress));
    } catch (IOException | RuntimeException e) {
      raw.close();
      throw e;
    }
  }

  static String name(Path path) {
    return isStandardInput(path) ? "standard input" : path.toString();
  }

  /** {@link String#isBlank} would take some bytes of binary keys for white space. */
  static boolean isBlank(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) != ' ' && text.charAt(i) != '\t') {
        return false;
      }
    }
    return true;
  }

  String name() {
    return name;
  }

  /** Returns the start of the content, which reading does not use up. */
  String head() {
    return head;
  }

  /** Notes that all earlier rows are done with, and on which line the next one starts. */
  void startRow(long line) {
    this.line = line;
    sinceRowStart = 0;
  }

  /** Returns a failure of the present row, such as "has no key." */
  CommandException badRow(String problem) {
    return new CommandException("Line " + line + " of " + name + " " + problem);
  }

  @Override
  public int read(char[] buffer, int offset, int length) throws IOException {
    if (sinceRowStart > MAX_ROW + READ_AHEAD) {
      throw overlong();
    }
    int count = reader.read(buffer, offset, length);
    sinceRowStart += Math.max(0, count);
    return count;
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }

  private CommandException overlong() {
    return badRow(
        "is longer than the limit of 1 MiB. Check for missing line breaks or an unclosed quote.");
  }

  private static boolean isStandardInput(Path path) {
    return path.toString().equals("-");
  }

  private static String peek(InputStream in, int length) throws IOException {
    in.mark(length);
    byte[] bytes = in.readNBytes(length);
    in.reset();
    return new String(bytes, ISO_8859_1);
  }

  /** UTF-16 becomes UTF-8, which is what Kafka's string serializer would have sent. */
  private static InputStream withoutMark(InputStream in) throws IOException {
    BOMInputStream text =
        BOMInputStream.builder()
            .setInputStream(in)
            .setByteOrderMarks(ByteOrderMark.UTF_8, UTF_16LE, UTF_16BE)
            .get();
    if (!text.hasBOM() || text.hasBOM(ByteOrderMark.UTF_8)) {
      return text;
    }
    var utf16 = new InputStreamReader(text, text.getBOMCharsetName());
    return ReaderInputStream.builder().setReader(utf16).setCharset(UTF_8).get();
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
