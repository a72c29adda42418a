package io.keystay.cli.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.commons.io.ByteOrderMark.UTF_16BE;
import static org.apache.commons.io.ByteOrderMark.UTF_16LE;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ReaderInputStream;

/** Text files as Windows saves them. */
public final class TextFiles {
  private TextFiles() {}

  /** Returns the content without its byte-order mark. UTF-16 that has one becomes UTF-8. */
  public static InputStream withoutMark(InputStream in) throws IOException {
    BOMInputStream text =
        BOMInputStream.builder()
            .setInputStream(in)
            .setByteOrderMarks(ByteOrderMark.UTF_8, UTF_16LE, UTF_16BE)
            .get();
    if (!text.hasBOM() || text.hasBOM(ByteOrderMark.UTF_8)) {
      return text;
    }
    var utf16 = new InputStreamReader(text, text.getBOMCharsetName());
    return ReaderInputStream.builder().setReader(utf16).setCharset(UTF_8).get();
  }
}
