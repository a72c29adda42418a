package io.keystay.benchmarks.harness;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** One section of the benchmarks page, in Markdown. Not thread-safe. */
public final class Report {
  private final String name;
  private final StringBuilder text = new StringBuilder();
  private final Map<String, String> pictures = new LinkedHashMap<>();

  Report(String name) {
    this.name = name;
  }

  /** Adds prose: the method, or how to read a table. */
  public Report paragraph(String markdown) {
    return print("\n" + markdown.strip() + "\n");
  }

  /** Starts a table whose first column is a label and whose others are figures. */
  public Report table(String... headings) {
    print("\n").row((Object[]) headings);
    return print("| --- |" + " ---: |".repeat(headings.length - 1) + "\n");
  }

  /** Adds a row to the open table. Whole numbers get separators, and others two decimals. */
  public Report row(Object... cells) {
    return print(Arrays.stream(cells).map(Report::cell).collect(joining(" | ", "| ", " |\n")));
  }

  /** Adds a chart with a bar for each entry, in the map's order. Keystay's bars stand out. */
  public Report bars(String title, Map<String, Double> values) {
    String file = "images/" + name + "-" + (pictures.size() + 1) + ".svg";
    pictures.put(file, BarChart.svg(title, values));
    return paragraph("![" + title + "](" + file + ")");
  }

  /** Formats a fraction as a percentage. */
  public static String percent(double fraction) {
    return String.format(Locale.ROOT, "%.1f%%", 100 * fraction);
  }

  /** Formats a ratio. */
  public static String times(double ratio) {
    return decimals(ratio, ratio < 10 ? 2 : 0) + " ×";
  }

  /** Formats a number with the given count of decimals. */
  public static String decimals(double value, int count) {
    return String.format(Locale.ROOT, "%,." + count + "f", value);
  }

  String markdown() {
    return text.toString();
  }

  /** Returns the SVG text of each chart, by its path from the page. */
  Map<String, String> pictures() {
    return pictures;
  }

  private Report print(String markdown) {
    text.append(markdown);
    System.out.print(markdown);
    return this;
  }

  private static String cell(Object value) {
    if (value instanceof Number number) {
      return decimals(number.doubleValue(), value instanceof Double ? 2 : 0);
    }
    return value.toString();
  }
}
