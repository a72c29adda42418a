package io.keystay.cli.keys;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvRecord;
import io.keystay.cli.support.CommandException;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.io.input.CharSequenceReader;
import org.jspecify.annotations.Nullable;

/**
 * One of a table's first lines, cut into cells at one separator, as it would be if it were the
 * header.
 *
 * @param line the line's number, from 1
 * @param offset the characters before it
 */
record Header(int line, int offset, String separator, List<String> cells) {
  /** How far down the header may be. */
  static final int MAX_LINES = 50;

  private static final int NAMES_SHOWN = 12;
  private static final Pattern LINE_BREAK = Pattern.compile("\r\n?|\n");
  private static final List<String> SEPARATORS =
      List.of(Rows.NO_SEPARATOR, ", ", "; ", ",", ";", "\t", "|");

  /**
   * Returns the first lines that are not blank, cut at the given separator or at each usual one.
   */
  static List<Header> candidates(Input input, @Nullable String separator) {
    List<Header> all = new ArrayList<>();
    Matcher breaks = LINE_BREAK.matcher(input.head());
    int offset = 0;
    for (int line = 1; line <= MAX_LINES && offset < input.head().length(); line++) {
      for (String tried : separator == null ? SEPARATORS : List.of(separator)) {
        all.add(new Header(line, offset, tried, firstRow(input.head(), offset, tried)));
      }
      offset = breaks.find() ? breaks.end() : input.head().length();
    }
    all.removeIf(header -> header.width() == 0);
    return all;
  }

  int width() {
    return Rows.width(cells);
  }

  boolean names(String column) {
    return !placesOf(alike(column)).isEmpty();
  }

  /** Returns a column's place, from 0. Letter case and spaces count only to tell two apart. */
  int placeOf(String column, Input input) {
    List<Integer> exact = placesOf(column.strip()::equals);
    List<Integer> places = exact.isEmpty() ? placesOf(alike(column)) : exact;
    if (places.isEmpty()) {
      input.text(line, String.join("", cells));
      throw new CommandException(
          ("There is no column '%s' in %s. Line %d has %s. If the table has no header, give"
                  + " --no-header and the column's number. For JSON, give --field.")
              .formatted(column, input.name(), line, this));
    }
    if (places.size() > 1) {
      throw new CommandException(
          "Column '%s' is ambiguous in %s: columns %d and %d both have that name. Rename one."
              .formatted(column, input.name(), places.get(0) + 1, places.get(1) + 1));
    }
    return places.get(0);
  }

  @Override
  public String toString() {
    return cells.stream()
        .limit(NAMES_SHOWN)
        .map(Input::shown)
        .collect(joining(", ", "", cells.size() > NAMES_SHOWN ? " and more" : ""));
  }

  private List<Integer> placesOf(Predicate<String> name) {
    return IntStream.range(0, cells.size())
        .filter(i -> name.test(new String(Input.bytes(cells.get(i)), UTF_8).strip()))
        .boxed()
        .toList();
  }

  private static List<String> firstRow(String head, int offset, String separator) {
    var text = new CharSequenceReader(head, offset);
    try {
      var rows = Rows.format(separator).skipEmptyLines(false).ofCsvRecord(text).stream();
      return rows.findFirst().map(CsvRecord::getFields).orElse(List.of());
    } catch (CsvParseException noRowOfATable) {
      return List.of();
    }
  }

  private static Predicate<String> alike(String column) {
    return name -> fold(name).equals(fold(column));
  }

  private static String fold(String name) {
    String composed = Normalizer.normalize(name, Normalizer.Form.NFKC);
    return composed.replaceAll("[\\h\\v_-]", "").toLowerCase(Locale.ROOT);
  }
}
