package io.keystay.kafka.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PrintableTest {
  @Test
  void key_text_isAsWritten() {
    assertThat(key("Zoë 東京 a\\b")).isEqualTo("Zoë 東京 a\\b");
  }

  @Test
  void key_binary_isHexadecimal() {
    assertThat(Printable.key(new byte[] {0, 0, 0, 42})).isEqualTo("0x0000002a");
    assertThat(Printable.key(new byte[] {(byte) 0xff, 'a'})).isEqualTo("0xff61");
  }

  @Test
  void key_thatLooksLikeAnother_isQuoted() {
    assertThat(key("")).isEqualTo("\"\"");
    assertThat(key("a ")).isEqualTo("\"a \"");
    assertThat(key("0x2a")).isEqualTo("\"0x2a\"");
    assertThat(key("a\\n\n")).isEqualTo("\"a\\\\n\\n\"");
  }

  @Test
  void key_long_isCutBetweenCharacters() {
    assertThat(key("😀".repeat(100))).isEqualTo("😀".repeat(37) + "..." + "😀".repeat(40));
  }

  @Test
  void key_longWithACommonStart_keepsTheEndThatDiffers() {
    String schema = "{\"schema\":{" + "\"optional\":false,".repeat(10) + "},";
    byte[] binary = new byte[100];
    binary[99] = 42;

    assertThat(key(schema + "\"payload\":{\"id\":42}}")).hasSize(80).endsWith("{\"id\":42}}");
    assertThat(Printable.key(binary)).hasSize(80).startsWith("0x00").endsWith("002a");
  }

  @Test
  void text_controlAndInvisibleCharacters_areEscaped() {
    String hidden = new String(new int[] {0x1b, 0x9b, 0x202e, 0xa0}, 0, 4);

    assertThat(Printable.text(hidden)).isEqualTo("\\u{1b}\\u{9b}\\u{202e}\\u{a0}");
  }

  private static String key(String text) {
    return Printable.key(text.getBytes(UTF_8));
  }
}
