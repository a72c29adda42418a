package io.keystay.cli.keys;

import static io.keystay.cli.keys.Rows.width;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.joining;

import de.siegmar.fastcsv.reader.CsvParseException;
import io.keystay.cli.CommandException;
import io.keystay.kafka.internal.text.Printable;
import java.io.IOException;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.io.input.CharSequenceReader;

/**
 * The row of a table that names its columns.
 *
 * <p>The column's name settles both where the header is and what separates its cells: each of the
 * first lines is tried with each separator. A title may hold the name too, so a row is preferred if
 * it has other names beside it and the row below has its shape. A record may hold the name as well,
 * so no row is preferred to an earlier one that is wide enough to be its header.
 *
 * @param line the header's line, from 1
 * @param offset the characters before it
 * @param column the place of the keys, from 0
 * @param namedAgain whether the row below has the name too, and so may be the header
 */
record Header(
    int line, int offset, String separator, List<String> cells, int column, boolean namedAgain) {
  /** How far down the header may be. */
  static final int MAX_LINES = 50;

  private static final int NAMES_SHOWN = 12;
  private static final Pattern LINE_BREAK = Pattern.compile("\r\n?|\n");
  private static final Pattern WORD_BREAKS = Pattern.compile("[\\h\\v_-]");

  /** No byte, so that in a table of one column a key may hold any separator. */
  private static final String NO_SEPARATOR = "\uffff";

  private static final List<String> SEPARATORS =
      List.of(NO_SEPARATOR, ", ", "; ", ",", ";", "\t", "|");

  /** One way to read a line as the header, and the first row below it that is not blank. */
  private record Reading(
      int line, int offset, String separator, List<String> cells, List<String> below) {
    long names() {
      return cells.stream().filter(cell -> !Input.isBlank(cell)).count();
    }

    boolean fitsBelow() {
      return below.isEmpty() || (below.size() >= width(cells) && width(below) <= width(cells));
    }

    int merit() {
      return (names() > 1 ? 2 : 0) + (fitsBelow() ? 1 : 0);
    }

    List<Integer> columnsWhere(Predicate<String> name) {
      return IntStream.range(0, cells.size())
          .filter(i -> name.test(text(cells.get(i))))
          .boxed()
          .toList();
    }

    boolean couldHead(Reading later) {
      return line < later.line
          && separator.equals(later.separator)
          && names() > 1
          && width(cells) >= width(later.cells);
    }

    boolean hasBelow(Predicate<String> name) {
      return below.stream().map(Header::text).anyMatch(name) && !below.equals(cells);
    }
  }

  /** Finds the header that has the column, whatever its letter case and its spaces. */
  static Header find(Input input, String column) {
    String wanted = fold(column);
    Predicate<String> alike = name -> fold(name).equals(wanted);
    List<Reading> all = new ArrayList<>();
    Reading best = null;
    Matcher breaks = LINE_BREAK.matcher(input.head());
    for (int line = 1, offset = 0; line <= MAX_LINES; line++, offset = breaks.end()) {
      for (Reading reading : readings(input.head(), line, offset)) {
        all.add(reading);
        if (!reading.columnsWhere(alike).isEmpty()
            && (best == null || reading.merit() > best.merit())) {
          best = reading;
        }
      }
      if ((best != null && best.names() > 1 && best.fitsBelow()) || !breaks.find()) {
        break;
      }
    }
    if (best == null) {
      throw missing(input, column, all);
    }
    for (Reading rival : all) {
      if (rival.couldHead(best) && !rival.columnsWhere(alike).isEmpty()) {
        throw new CommandException(
            ("The header of %s is ambiguous: lines %d and %d both hold '%s'. Remove the first if it"
                    + " is a title, or else give the row below it all its cells.")
                .formatted(input.name(), rival.line, best.line, column));
      }
    }
    List<Integer> exact = best.columnsWhere(column.strip()::equals);
    List<Integer> columns = exact.isEmpty() ? best.columnsWhere(alike) : exact;
    if (columns.size() > 1) {
      throw new CommandException(
          "Column '%s' is ambiguous in %s: columns %d and %d both have that name. Rename one."
              .formatted(column, input.name(), columns.get(0) + 1, columns.get(1) + 1));
    }
    return new Header(
        best.line, best.offset, best.separator, best.cells, columns.get(0), best.hasBelow(alike));
  }

  private static List<Reading> readings(String head, int line, int offset) {
    List<Reading> readings = new ArrayList<>();
    for (String separator : SEPARATORS) {
      List<List<String>> rows = firstRows(head, offset, separator);
      if (!rows.isEmpty()) {
        List<String> below = rows.size() > 1 ? rows.get(1) : List.of();
        readings.add(new Reading(line, offset, separator, rows.get(0), below));
      }
    }
    return readings;
  }

  /** Returns the first two rows that are not blank, or fewer if they cannot be read so. */
  private static List<List<String>> firstRows(String head, int offset, String separator) {
    List<List<String>> rows = new ArrayList<>();
    try (var reader = Rows.of(new CharSequenceReader(head, offset), separator, line -> {})) {
      for (List<String> row : reader) {
        if (width(row) > 0) {
          rows.add(row);
        }
        if (rows.size() != 1) {
          break;
        }
      }
      return rows;
    } catch (IOException | CsvParseException unreadable) {
      // An unreadable second row is kept as one that fits no header.
      return rows.isEmpty() ? rows : List.of(rows.get(0), List.of(""));
    }
  }

  private static String text(String cell) {
    return new String(cell.getBytes(ISO_8859_1), UTF_8).strip();
  }

  private static String fold(String name) {
    String composed = Normalizer.normalize(name, Normalizer.Form.NFKC);
    return WORD_BREAKS.matcher(composed).replaceAll("").toLowerCase(Locale.ROOT);
  }

  private static CommandException missing(Input input, String column, List<Reading> readings) {
    String found =
        readings.stream()
            .max(comparingLong(Reading::merit).thenComparingLong(Reading::names))
            .map(likeliest -> "Line " + likeliest.line + " has " + list(likeliest.cells) + ".")
            .orElse("It has no rows.");
    return new CommandException(
        "There is no column '%s' in the first %d lines of %s. %s"
            .formatted(column, MAX_LINES, input.name(), found));
  }

  private static String list(List<String> cells) {
    return cells.stream()
        .limit(NAMES_SHOWN)
        .map(cell -> Printable.key(cell.getBytes(ISO_8859_1)))
        .collect(joining(", ", "", cells.size() > NAMES_SHOWN ? " and more" : ""));
  }
}
