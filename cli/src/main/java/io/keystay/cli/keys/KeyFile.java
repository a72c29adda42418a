package io.keystay.cli.keys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.keystay.cli.CommandException;
import io.keystay.cli.Failures;
import io.keystay.cli.Progress;
import io.keystay.kafka.internal.text.Printable;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A file with a key on each line, or a table with a column of keys. Read it once. */
public final class KeyFile {
  private static final Pattern TABLE_NAME = Pattern.compile("(?i).*\\.[ct]sv(\\.gz)?");
  private static final Pattern SEPARATOR = Pattern.compile("[,;\t]");

  private final Path path;
  private final @Nullable String column;
  private final List<String> notes = new ArrayList<>();
  private long paddedKeys;
  private long emptyKeys;

  /** The path {@code -} is standard input. With no column, each line is a key. */
  public KeyFile(Path path, @Nullable String column) {
    this.path = path;
    this.column = column;
  }

  public String name() {
    return Input.name(path);
  }

  /**
   * Gives each record's key to the action, or null for a row whose key cell is empty.
   *
   * @return notes on whatever could have been read in another way
   */
  public List<String> read(Consumer<byte @Nullable []> action) {
    try (var progress = Progress.ofBytes("Reading keys");
        var input = Input.open(path, progress)) {
      Consumer<byte @Nullable []> keys = action.andThen(this::countOddKeys);
      if (column == null) {
        readLines(input, keys);
      } else {
        readTable(input, Header.find(input, column), keys);
      }
    } catch (IOException e) {
      throw Failures.cannot("read " + name(), e);
    }
    if (emptyKeys > 0) {
      notes.add("Rows with an empty key cell count as records without a key: " + emptyKeys + ".");
    }
    if (paddedKeys > 0) {
      notes.add(
          "Keys are not trimmed. Records whose key starts or ends with a space: "
              + paddedKeys
              + ".");
    }
    return notes;
  }

  private void countOddKeys(byte @Nullable [] key) {
    if (key == null) {
      emptyKeys++;
    } else if (key[0] == ' ' || key[key.length - 1] == ' ') {
      paddedKeys++;
    }
  }

  private void readTable(Input input, Header header, Consumer<byte @Nullable []> action)
      throws IOException {
    if (header.namedAgain()) {
      notes.add(
          ("Line %d was read as the header, but the row below names the column too."
                  + " If line %<d is a title, remove it.")
              .formatted(header.line()));
    }
    new KeyTable(input, header).read(action);
  }

  private void readLines(Input input, Consumer<byte @Nullable []> action) throws IOException {
    if (TABLE_NAME.matcher(name()).matches()) {
      requireOneColumn(input.head());
      notes.add("The first line of " + name() + " was read as a key. For a header, give --column.");
    }
    var lines = new BufferedReader(input);
    long number = 1;
    long spaces = 0;
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      if (!Input.isBlank(line)) {
        action.accept(line.getBytes(ISO_8859_1));
      } else if (!line.isEmpty()) {
        spaces++;
      }
      input.startRow(++number);
    }
    if (spaces > 0) {
      notes.add("Lines that hold only spaces were skipped: " + spaces + ".");
    }
  }

  private void requireOneColumn(String head) {
    head.lines()
        .limit(Header.MAX_LINES)
        .filter(SEPARATOR.asPredicate())
        .findFirst()
        .ifPresent(
            row -> {
              throw new CommandException(
                  ("%s is a table, with the row %s. Name the column of keys with --column, or"
                          + " pipe the file to '--keys -' if whole lines are keys.")
                      .formatted(name(), Printable.key(row.getBytes(ISO_8859_1))));
            });
  }
}
