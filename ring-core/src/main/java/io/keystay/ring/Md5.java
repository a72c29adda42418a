package io.keystay.ring;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.DigestException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** The calling thread's latest MD5 digest, reused so that a ketama lookup allocates none. */
final class Md5 {
  private static final int LENGTH = 16;
  private static final ThreadLocal<Md5> CURRENT = ThreadLocal.withInitial(Md5::new);

  private final MessageDigest algorithm;
  private final ByteBuffer digest = ByteBuffer.allocate(LENGTH).order(ByteOrder.LITTLE_ENDIAN);

  private Md5() {
    try {
      algorithm = MessageDigest.getInstance("MD5");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("The ketama layouts need MD5, which this JVM lacks", e);
    }
  }

  /** Digests the input. The result holds until this thread's next call. */
  @SuppressWarnings("ByteBufferBackingArray") // The buffer is ours, and starts at offset 0.
  static Md5 of(byte[] input) {
    Md5 md5 = CURRENT.get();
    md5.algorithm.update(input);
    try {
      md5.algorithm.digest(md5.digest.array(), 0, LENGTH);
    } catch (DigestException e) {
      throw new AssertionError("An MD5 digest has 16 bytes", e);
    }
    return md5;
  }

  /** Returns one of the digest's four little-endian words. */
  int word(int index) {
    return digest.getInt(index * Integer.BYTES);
  }
}
