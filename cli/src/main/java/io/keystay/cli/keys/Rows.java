package io.keystay.cli.keys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import de.siegmar.fastcsv.reader.AbstractBaseCsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;

/** Reads a table's rows. Unlike FastCSV's own handlers, it knows the line of a row that fails. */
final class Rows extends AbstractBaseCsvCallbackHandler<List<String>> {
  /** The size of the largest record that Kafka takes by default. */
  static final int MAX_BYTES = 1 << 20;

  /** No byte, so that with this separator each row is one cell. */
  static final String NO_SEPARATOR = "\uffff";

  private List<String> cells = new ArrayList<>();
  private long bytes;

  static CsvReader.CsvReaderBuilder format(String separator) {
    return CsvReader.builder()
        .fieldSeparator(separator)
        .allowUnclosedQuote(false)
        .maxBufferSize(2 * MAX_BYTES)
        .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
        .missingFieldStrategy(FieldMismatchStrategy.IGNORE);
  }

  /**
   * Gives each row that is not blank to the action, with its line, past some lines already read.
   */
  static void forEach(
      Input input,
      CsvReader.CsvReaderBuilder format,
      int linesRead,
      ObjLongConsumer<List<String>> action) {
    var rows = new Rows();
    try {
      for (var row : format.build(rows, new InputStreamReader(input.stream(), ISO_8859_1))) {
        if (width(row) > 0) {
          action.accept(row, linesRead + rows.getStartingLineNumber());
        }
      }
    } catch (CsvParseException e) {
      throw input.refusal(
          linesRead + rows.getStartingLineNumber(),
          "is longer than the limit of 1 MiB, or has a quote that does not end with its cell.");
    }
  }

  /** Returns how many cells a row has, not counting blank ones at its end. */
  static int width(List<String> row) {
    int width = row.size();
    while (width > 0 && row.get(width - 1).isBlank()) {
      width--;
    }
    return width;
  }

  @Override
  protected void handleBegin(long line) {
    cells = new ArrayList<>();
    bytes = -1;
  }

  @Override
  protected void handleField(int index, char[] buffer, int offset, int length, boolean quoted) {
    bytes += length + 1;
    if (bytes > MAX_BYTES) {
      throw new CsvParseException("The row is too long");
    }
    cells.add(new String(buffer, offset, length));
  }

  @Override
  protected List<String> buildRecord() {
    return cells;
  }
}
