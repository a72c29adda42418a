package io.keystay.ring.internal;

import static org.assertj.core.api.Assertions.assertThat;

import com.dynatrace.hash4j.hashing.Hashing;
import java.util.Random;
import org.junit.jupiter.api.Test;

class HashesTest {
  @Test
  void of_shortKeysOfEveryLength_isTheGeneralXxh3() {
    var random = new Random(1);
    for (int i = 0; i < 2_000; i++) {
      byte[] key = new byte[i % 20];
      random.nextBytes(key);

      assertThat(Hashes.of(key)).isEqualTo(Hashing.xxh3_64().hashBytesToLong(key));
    }
  }
}
