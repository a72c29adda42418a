package io.keystay.cli.keys;

import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import de.siegmar.fastcsv.reader.RecordType;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/** Reads rows as lists of cells. Unlike FastCSV's own handlers, it tells where each one starts. */
final class Rows extends CsvCallbackHandler<List<String>> {
  private final LongConsumer onStart;
  private List<String> cells = new ArrayList<>();

  private Rows(LongConsumer onStart) {
    this.onStart = onStart;
  }

  /** Returns every row, blank ones too, and gives each row's line number before reading it. */
  static CsvReader<List<String>> of(Reader text, String separator, LongConsumer onStart) {
    return CsvReader.builder()
        .fieldSeparator(separator)
        .allowUnclosedQuote(false)
        .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
        .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
        .build(new Rows(onStart), text);
  }

  /** Returns how many cells a row has, not counting blank ones at its end. */
  static int width(List<String> row) {
    int width = row.size();
    while (width > 0 && Input.isBlank(row.get(width - 1))) {
      width--;
    }
    return width;
  }

  @Override
  protected void beginRecord(long line) {
    onStart.accept(line);
    cells = new ArrayList<>();
  }

  @Override
  protected void addField(char[] buffer, int offset, int length, boolean quoted) {
    cells.add(new String(buffer, offset, length));
  }

  @Override
  protected List<String> buildRecord() {
    return cells;
  }

  @Override
  protected RecordType getRecordType() {
    return RecordType.DATA;
  }

  @Override
  protected int getFieldCount() {
    return cells.size();
  }

  @Override
  protected void setEmpty() {}

  @Override
  protected void setComment(char[] buffer, int offset, int length) {}
}
