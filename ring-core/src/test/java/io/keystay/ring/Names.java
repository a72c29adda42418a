package io.keystay.ring;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/** Numbered names for nodes and keys. */
final class Names {
  private Names() {}

  static List<String> nodes(int count) {
    return numbered("node", count);
  }

  static List<String> keys(int count) {
    return numbered("key-", count);
  }

  static List<String> numbered(String prefix, int count) {
    return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
  }

  /** Returns the CRC-32 of the answers for the first keys, one answer a line. */
  static long checksum(int keys, Function<String, String> answer) {
    var crc = new CRC32();
    keys(keys).forEach(key -> crc.update((answer.apply(key) + "\n").getBytes(UTF_8)));
    return crc.getValue();
  }
}
