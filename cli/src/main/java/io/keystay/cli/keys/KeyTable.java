package io.keystay.cli.keys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import de.siegmar.fastcsv.reader.CsvParseException;
import io.keystay.kafka.internal.text.Printable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CharsetDecoder;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** The rows below a header. A row in which the key's cell is in doubt ends the reading. */
final class KeyTable {
  private final Input input;
  private final Header header;
  private final boolean severalColumns;
  private final CharsetDecoder utf8 = UTF_8.newDecoder();

  KeyTable(Input input, Header header) {
    this.input = input;
    this.header = header;
    this.severalColumns = Rows.width(header.cells()) > 1;
  }

  void read(Consumer<byte @Nullable []> action) throws IOException {
    IOUtils.skipFully(input, header.offset());
    int above = header.line() - 1;
    try (var reader = Rows.of(input, header.separator(), line -> input.startRow(above + line))) {
      Iterator<List<String>> rows = reader.iterator();
      List<String> names = rows.next();
      rows.forEachRemaining(
          row -> {
            // Exports that were joined end to end repeat their header.
            if (Rows.width(row) > 0 && !(severalColumns && row.equals(names))) {
              action.accept(key(row));
            }
          });
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } catch (CsvParseException e) {
      // FastCSV wraps whatever its source throws, such as the refusal of an overlong row.
      if (e.getCause() instanceof RuntimeException cause) {
        throw cause;
      }
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw input.badRow(
          "has a quote that does not end with its cell. Quote the cell, and double its quotes.");
    }
  }

  private byte @Nullable [] key(List<String> row) {
    int columns = header.cells().size();
    if (Rows.width(row) > columns) {
      throw input.badRow(
          "has %d cells under a header of %d. Quote any cell that holds the separator."
              .formatted(row.size(), columns));
    }
    if (row.size() <= header.column() || (row.size() == 1 && severalColumns)) {
      throw input.badRow(
          "has only %d of the header's %d cells. Complete it, or remove it if it is no record."
              .formatted(row.size(), columns));
    }
    byte[] key = row.get(header.column()).getBytes(ISO_8859_1);
    try {
      utf8.decode(ByteBuffer.wrap(key));
    } catch (CharacterCodingException e) {
      throw input.badRow(
          "has a key that is not UTF-8: " + Printable.key(key) + ". Save the table as UTF-8.");
    }
    return key.length == 0 ? null : key;
  }
}
