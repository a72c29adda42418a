package io.keystay.cli.report;

import static java.util.Comparator.comparingDouble;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/**
 * Columns for a terminal: figures, then a label. The label comes last because it may be a key, and
 * how wide a terminal draws a key cannot be known.
 */
public final class Table {
  private static final int ALL_PARTITIONS_UP_TO = 32;
  private static final int FULLEST_PARTITIONS = 10;

  private final List<List<String>> rows = new ArrayList<>();
  private String footer = "";

  public Table(String... headings) {
    rows.add(List.of(headings));
  }

  public Table row(Object... cells) {
    rows.add(Arrays.stream(cells).map(Object::toString).toList());
    return this;
  }

  /** Adds a row for each partition or, if they would fill the screen, for the fullest. */
  public Table partitionRows(int partitions, IntToDoubleFunction load, IntFunction<Object[]> row) {
    var shown = IntStream.range(0, partitions).boxed();
    if (partitions > ALL_PARTITIONS_UP_TO) {
      shown = shown.sorted(comparingDouble(p -> -load.applyAsDouble(p))).limit(FULLEST_PARTITIONS);
      footer = "  These are the fullest of " + partitions + ". --json has them all.\n";
    }
    shown.forEachOrdered(partition -> row(row.apply(partition)));
    return this;
  }

  @Override
  public String toString() {
    int[] widths = new int[rows.get(0).size() - 1];
    Arrays.setAll(widths, i -> rows.stream().mapToInt(row -> row.get(i).length()).max().orElse(0));
    var text = new StringBuilder();
    for (List<String> row : rows) {
      var line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        line.append(" ".repeat(2 + widths[i] - row.get(i).length())).append(row.get(i));
      }
      text.append((line + "  " + row.get(widths.length)).stripTrailing()).append('\n');
    }
    return text + footer;
  }
}
