package io.keystay.cli.keys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.keystay.cli.support.Failures;
import io.keystay.cli.support.Progress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options that name a file of keys and say how it is laid out. */
public final class KeyFile {
  @Spec private CommandSpec command;

  @Option(
      names = "--keys",
      required = true,
      paramLabel = "FILE",
      description = "A file with a key on each line, plain or gzipped, or - for standard input.")
  private Path path = Path.of("-");

  @Option(
      names = "--separator",
      paramLabel = "TEXT",
      description = "What ends the key on a line, or a cell of a table: tab, ':' or other text.")
  private @Nullable String separator;

  @Option(
      names = "--column",
      paramLabel = "NAME",
      description = "Read the file as CSV or TSV, and take the keys from this column.")
  private @Nullable String column;

  @Option(names = "--no-header", description = "The table has no header. Count columns from 1.")
  private boolean noHeader;

  @Option(
      names = "--field",
      paramLabel = "PATH",
      description = "Read the file as JSON, and take the keys from this field, such as user.id.")
  private @Nullable String field;

  @Option(
      names = "--weight",
      paramLabel = "NAME",
      description = "The column or field that says how many records a row stands for.")
  private @Nullable String weight;

  @Option(
      names = "--null-literal",
      paramLabel = "TEXT",
      description = "What stands for a record without a key (default: null and NULL).")
  private @Nullable String nullLiteral;

  @Option(names = "--whole-lines", description = "Each line is one key, whatever it holds.")
  private boolean wholeLines;

  public Path path() {
    return path;
  }

  public String name() {
    return path.toString().equals("-") ? "standard input" : path.toString();
  }

  /** Returns whether a row stands for several records, whose order is therefore lost. */
  public boolean isWeighted() {
    return weight != null;
  }

  /** Reads the file, and returns notes on whatever could have been read in another way. */
  public List<String> read(KeySink sink) {
    checkOptions();
    List<String> nulls = nullLiteral == null ? List.of("null", "NULL") : List.of(raw(nullLiteral));
    try (var progress = Progress.ofBytes("Reading keys");
        var input = Input.open(path, name(), progress)) {
      var records = new Records(input, sink, nulls);
      read(input, records);
      return records.notes();
    } catch (UncheckedIOException e) {
      throw Failures.cannot("read " + name(), requireNonNull(e.getCause()));
    } catch (IOException e) {
      throw Failures.cannot("read " + name(), e);
    }
  }

  private void read(Input input, Records records) throws IOException {
    String mark = separator == null ? null : raw(separator).replaceAll("(?i)^tab$|\\\\t", "\t");
    var lines = new LineKeys(input, records);
    var table = new TableKeys(input, records, mark);
    if (field != null) {
      new JsonKeys(input, records, weight).read(field);
    } else if (column != null && noHeader) {
      table.readNumbered(number(column), weight == null ? null : number(weight));
    } else if (column != null) {
      table.readNamed(column, weight);
    } else if (mark != null) {
      lines.readKeysBefore(mark);
    } else if (wholeLines) {
      lines.readWhole();
    } else {
      lines.requireOnlyKeys();
      lines.readKeys();
    }
  }

  private void checkOptions() {
    boolean cut = column != null || separator != null;
    require(field == null || !cut, "--field goes with neither --column nor --separator");
    require(!wholeLines || (field == null && !cut), "--whole-lines leaves no part to choose");
    require(!noHeader || column != null, "--no-header needs --column");
    require(
        weight == null || column != null || field != null, "--weight needs --column or --field");
    require(
        separator == null || separator.matches("[^\"\r\n]+"),
        "--separator takes text without a quote or a line break");
  }

  private int number(String column) {
    require(
        column.matches("[1-9]\\d{0,5}"), "With --no-header a column is a number, not " + column);
    return Integer.parseInt(column);
  }

  private void require(boolean condition, String problem) {
    if (!condition) {
      throw new ParameterException(command.commandLine(), problem);
    }
  }

  /** Returns an option's text as {@link Input} has it, a character for each byte. */
  private static String raw(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }
}
