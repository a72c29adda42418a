package io.keystay.cli.keys;

import static java.util.Comparator.comparingInt;

import io.keystay.cli.support.CommandException;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** Reads the keys in one column of a table. A row whose key is in doubt ends the reading. */
final class TableKeys {
  private static final int NONE = -1;

  private final Input input;
  private final Records records;
  private final @Nullable String separator;

  TableKeys(Input input, Records records, @Nullable String separator) {
    this.input = input;
    this.records = records;
    this.separator = separator;
  }

  /**
   * The header is the widest of the first lines that name the column, as a title may name it too.
   */
  void readNamed(String column, @Nullable String weight) throws IOException {
    List<Header> candidates = Header.candidates(input, separator);
    List<Header> naming = candidates.stream().filter(header -> header.names(column)).toList();
    Header header = widest(naming.isEmpty() ? candidates : naming);
    int keyPlace = header.placeOf(column, input);
    naming.stream()
        .filter(other -> other.line() != header.line() && !other.cells().equals(header.cells()))
        .findFirst()
        .ifPresent(
            other ->
                records.note(
                    "Line %d was read as the header, but line %d names the column too."
                            .formatted(header.line(), other.line())
                        + " If that one is the header, remove the other."));
    if (weight == null && Stream.of("count", "records", "weight").anyMatch(header::names)) {
      records.note("Each row was read as one record. If a column counts them, give --weight.");
    }
    read(header, true, keyPlace, weight == null ? NONE : header.placeOf(weight, input));
  }

  /** Reads a table that has no header, given columns' numbers from 1. */
  void readNumbered(int column, @Nullable Integer weight) throws IOException {
    List<Header> candidates = Header.candidates(input, separator);
    List<Header> cuts =
        candidates.stream().filter(cut -> cut.line() == candidates.get(0).line()).toList();
    Header first = widest(cuts);
    if (cuts.stream().anyMatch(c -> c.width() > 1 && !sameMark(c.separator(), first.separator()))) {
      throw input.refusal(first.line(), "holds several separators. Name one with --separator.");
    }
    if (Math.max(column, weight == null ? 0 : weight) > first.cells().size()) {
      throw input.refusal(
          first.line(),
          "has only these columns: " + first + ". Check --separator and the numbers.");
    }
    read(first, false, column - 1, weight == null ? NONE : weight - 1);
  }

  private void read(Header first, boolean isHeader, int key, int weight) throws IOException {
    IOUtils.skipFully(input.stream(), first.offset());
    int columns = first.cells().size();
    int needed = Math.max(Math.max(key, weight) + 1, Math.min(2, first.width()));
    Rows.forEach(
        input,
        Rows.format(first.separator()),
        first.line() - 1,
        (row, line) -> {
          if (Rows.width(row) > columns || row.size() < needed) {
            throw input.refusal(
                line,
                ("has %d of the %d cells that line %d has. Quote any cell that holds the"
                        + " separator, and remove any line that is no record.")
                    .formatted(row.size(), columns, first.line()));
          }
          // Exports that were joined end to end repeat their header.
          if (!(isHeader && (line == first.line() || columns > 1) && row.equals(first.cells()))) {
            records.addCell(line, row.get(key), weight == NONE ? "1" : row.get(weight));
          }
        });
  }

  private Header widest(List<Header> headers) {
    return headers.stream()
        .max(comparingInt(Header::width))
        .orElseThrow(() -> new CommandException("There are no rows in " + input.name() + "."));
  }

  private static boolean sameMark(String separator, String other) {
    return separator.charAt(0) == other.charAt(0);
  }
}
