package io.keystay.kafka.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HexFormat;
import java.util.Optional;

/** Writes users' keys and text so that a terminal or a log shows them and obeys none of them. */
public final class Printable {
  private static final int MAX_KEY_CHARACTERS = 80;
  private static final String GAP = "...";

  private Printable() {}

  /**
   * Returns a key for people to read, without its middle if it is long. A binary key is in
   * hexadecimal. A text key is quoted if it could otherwise be taken for another key.
   */
  public static String key(byte[] key) {
    return keyAsText(key).map(Printable::quoteIfNeeded).orElseGet(() -> shorten(hex(key)));
  }

  /** Returns the key's text, or nothing if it is binary: not UTF-8, or holding a zero byte. */
  public static Optional<String> keyAsText(byte[] key) {
    try {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(key)).toString();
      return text.indexOf(0) < 0 ? Optional.of(text) : Optional.empty();
    } catch (CharacterCodingException binary) {
      return Optional.empty();
    }
  }

  public static String hex(byte[] key) {
    return "0x" + HexFormat.of().formatHex(key);
  }

  /** Returns the text on one line, with control and invisible characters written as escapes. */
  public static String text(String text) {
    var out = new StringBuilder();
    text.codePoints().forEach(c -> out.append(escape(c)));
    return out.toString();
  }

  private static String quoteIfNeeded(String key) {
    String shown = shorten(key);
    boolean plain =
        !key.isEmpty()
            && key.equals(key.strip())
            && !key.startsWith("0x")
            && !key.startsWith("\"")
            && shown.equals(text(shown));
    return plain ? shown : '"' + text(shown.replace("\\", "\\\\").replace("\"", "\\\"")) + '"';
  }

  /** Long keys often differ only at the end, as URLs do, and Connect's keys after their schema. */
  private static String shorten(String text) {
    if (text.codePointCount(0, text.length()) <= MAX_KEY_CHARACTERS) {
      return text;
    }
    int tail = MAX_KEY_CHARACTERS / 2;
    int head = MAX_KEY_CHARACTERS - GAP.length() - tail;
    return text.substring(0, text.offsetByCodePoints(0, head))
        + GAP
        + text.substring(text.offsetByCodePoints(text.length(), -tail));
  }

  private static String escape(int c) {
    return switch (c) {
      case '\n' -> "\\n";
      case '\r' -> "\\r";
      case '\t' -> "\\t";
      default -> isVisible(c) ? Character.toString(c) : String.format("\\u{%x}", c);
    };
  }

  private static boolean isVisible(int c) {
    return switch (Character.getType(c)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR ->
          false;
      case Character.SPACE_SEPARATOR -> c == ' ';
      default -> true;
    };
  }
}
