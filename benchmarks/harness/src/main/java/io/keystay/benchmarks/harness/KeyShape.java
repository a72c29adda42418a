package io.keystay.benchmarks.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.UUID;

/** The kinds of key that lookups are timed on. Those marked with a star were not used in tuning. */
public enum KeyShape {
  INT("int, 4 bytes", 1 << 21),
  LONG("long, 8 bytes", 1 << 21),
  ID("id, 9–13 bytes", 1 << 21),
  UUID_TEXT("UUID, 36 bytes", 1 << 20),
  URL("URL, 100–250 bytes", 1 << 18),
  DOCUMENT("JSON, 1,000 bytes", 1 << 16),
  UUID_BYTES("binary UUID, 16 bytes *", 1 << 21),
  EMAIL("address, 15–40 bytes *", 1 << 20),
  COMPOSITE("composite, 50–90 bytes *", 1 << 19);

  private final String label;
  private final int count;

  KeyShape(String label, int count) {
    this.label = label;
    this.count = count;
  }

  /** Returns the shape's name in a table. */
  public String label() {
    return label;
  }

  /** Returns whether the keys are ASCII text. */
  public boolean isText() {
    return this != INT && this != LONG && this != UUID_BYTES;
  }

  /** Returns a power of two of keys, which fill 50 MB or more and so outgrow the CPU's caches. */
  public byte[][] keys() {
    var random = new Random(1);
    byte[][] keys = new byte[count][];
    Arrays.setAll(keys, i -> next(random));
    return keys;
  }

  /** Returns the first 128th of the keys: under a megabyte, yet too many for the CPU to learn. */
  public static byte[][] cacheful(byte[][] keys) {
    return Arrays.copyOf(keys, keys.length / 128);
  }

  private byte[] next(Random random) {
    return switch (this) {
      case INT -> ByteBuffer.allocate(4).putInt(random.nextInt()).array();
      case LONG -> ByteBuffer.allocate(8).putLong(random.nextLong()).array();
      case ID -> text("user:" + random.nextInt(1000, 20_000_000));
      case UUID_TEXT -> text(new UUID(random.nextLong(), random.nextLong()).toString());
      case URL -> text("/catalog" + "/item".repeat(random.nextInt(17, 48)) + digits(random));
      case DOCUMENT -> text("{\"id\":" + digits(random) + ",\"path\":\"" + "x".repeat(976) + "\"}");
      case UUID_BYTES ->
          ByteBuffer.allocate(16).putLong(random.nextLong()).putLong(random.nextLong()).array();
      case EMAIL -> text(digits(random) + "n".repeat(random.nextInt(26)) + "@example");
      case COMPOSITE -> text("tenant-" + digits(random) + "|" + "k".repeat(random.nextInt(35, 76)));
    };
  }

  private static int digits(Random random) {
    return random.nextInt(1_000_000, 10_000_000);
  }

  private static byte[] text(String key) {
    return key.getBytes(UTF_8);
  }
}
