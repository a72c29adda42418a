package io.keystay.cli.keys;

import io.keystay.cli.support.CommandException;
import java.util.List;
import java.util.Set;
import java.util.function.ObjLongConsumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads a file with one record on each line: a key alone, or a key and then its value. */
record LineKeys(Input input, Records records) {
  private static final Pattern TABLE_NAME = Pattern.compile("(?i)\\.[ct]sv(\\.gz)?$");
  private static final Pattern JSON_START = Pattern.compile("\\s*[{\\[]\\s*($|[\\[{\"}])");
  private static final Pattern BEFORE_JSON = Pattern.compile("[^{\\[]+?(\\W)\\s*\\[?\\{\\s*[\"}]");
  private static final Pattern CONSOLE_PREFIX =
      Pattern.compile("NO_TIMESTAMP|(CreateTime|LogAppendTime|Partition|Offset):\\d");

  /** Refuses a file whose lines look like more than keys, and names the option that reads it. */
  void requireOnlyKeys() {
    List<String> lines = firstLines();
    if (lines.isEmpty()) {
      return;
    }
    String first = lines.get(0);
    var value = BEFORE_JSON.matcher(first);
    if (2 * lines.stream().filter(line -> line.contains("\t")).count() > lines.size()) {
      throw refusal(first, "Give --separator tab if a value follows the key, --column for a table");
    } else if (JSON_START.matcher(first).lookingAt()) {
      throw refusal(first, "It looks like JSON. Name the field of the key with --field");
    } else if (value.lookingAt()) {
      throw refusal(first, "Give --separator '" + value.group(1) + "' if a value follows the key");
    } else if (TABLE_NAME.matcher(input.name()).find()) {
      for (String line : lines) {
        if (line.contains(",") || line.contains(";")) {
          throw refusal(line, "Name the table's column of keys with --column");
        }
      }
      records.note("The first line was read as a key. For a header, give --column.");
    } else if (Set.copyOf(lines).size() == lines.size()) {
      Stream.of(",", ";", "|", ":", "=", " ")
          .filter(mark -> lines.stream().allMatch(line -> line.strip().contains(mark)))
          .findFirst()
          .ifPresent(
              mark ->
                  records.note(
                      ("The lines hold '%s', and each was read whole as a key. If only a part is"
                              + " the key, give --separator or --column; if not, --whole-lines.")
                          .formatted(mark)));
    }
  }

  void readKeys() {
    forEachLine((text, line) -> records.addCell(line, text, "1"));
  }

  /** Reads each line as a key, whatever bytes it holds. */
  void readWhole() {
    forEachLine((text, line) -> records.add(line, Input.bytes(text), "1"));
  }

  void readKeysBefore(String separator) {
    forEachLine(
        (text, line) -> {
          int end = text.indexOf(separator);
          if (end < 0) {
            throw input.refusal(
                line,
                "has no separator: %s. Print each record on one line, and remove any other line."
                    .formatted(Input.shown(text)));
          }
          if (CONSOLE_PREFIX.matcher(text).lookingAt()) {
            throw input.refusal(
                line,
                "starts with a time, partition or offset. Give --no-header, and the number of"
                    + " the key's column with --column.");
          }
          int value = end + separator.length();
          if (text.indexOf(separator, value) >= 0
              && !JSON_START.matcher(text).region(value, text.length()).lookingAt()) {
            records.count("A key ends at the first separator. Lines that hold another");
          }
          records.addCell(line, text.substring(0, end), "1");
        });
  }

  private List<String> firstLines() {
    return input.head().lines().filter(line -> !line.isBlank()).limit(Header.MAX_LINES).toList();
  }

  private void forEachLine(ObjLongConsumer<String> action) {
    var unquoted = Rows.format(Rows.NO_SEPARATOR).quoteCharacter('\ufffe');
    Rows.forEach(input, unquoted, 0, (row, line) -> action.accept(row.get(0), line));
  }

  private CommandException refusal(String line, String remedy) {
    return new CommandException(
        "%s holds more than keys, as in %s. %s, or --whole-lines if each line is one key."
            .formatted(input.name(), Input.shown(line), remedy));
  }
}
