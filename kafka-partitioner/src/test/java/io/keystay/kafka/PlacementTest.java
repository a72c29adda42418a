package io.keystay.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlacementTest {
  private static final int KEYS = 200_000;

  /** Keys in sequence, which a weak hash would place in a pattern. */
  private static final List<IntFunction<byte[]>> SEQUENCES =
      List.of(
          i -> ("user-" + i).getBytes(UTF_8),
          i -> ByteBuffer.allocate(4).putInt(i).array(),
          i -> ByteBuffer.allocate(8).putLong(1024L * i).array());

  @ParameterizedTest
  @CsvSource({"12, 100:48069, 9", "10, 354afe16-939a-4ea8-8e17-8bb0840b6886, 4"})
  void adopted_keysFromTheField_goWhereKafkaSendsThem(int base, String key, int partition) {
    assertThat(Placement.of(Base.of(base), base).partitionOf(key.getBytes(UTF_8)))
        .isEqualTo(partition);
  }

  @Test
  void adopted_notYetGrown_isKafkasDefault() {
    var random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      byte[] key = new byte[random.nextInt(70)];
      random.nextBytes(key);
      int partitions = 1 + random.nextInt(i % 2 == 0 ? 16 : 32_768);

      assertThat(Placement.stock(partitions).partitionOf(key))
          .isEqualTo(BuiltInPartitioner.partitionForKey(key, partitions));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "new, 12, 13",
    "new, 3, 100",
    "12, 12, 13",
    "12, 13, 14",
    "16, 16, 32",
    "1, 1, 2",
    "7, 20, 50"
  })
  void growth_anyBase_isMinimalAndBalanced(String base, int from, int to) {
    var before = Placement.of(Base.parse(base), from);
    var after = Placement.of(Base.parse(base), to);

    for (IntFunction<byte[]> sequence : SEQUENCES) {
      int[] loads = new int[to];
      int movedAmongOld = 0;
      for (int i = 0; i < KEYS; i++) {
        byte[] key = sequence.apply(i);
        int partition = after.partitionOf(key);
        loads[partition]++;
        movedAmongOld += partition < from && partition != before.partitionOf(key) ? 1 : 0;
      }

      double mean = (double) KEYS / to;
      assertThat(movedAmongOld).isZero();
      assertThat(Arrays.stream(loads, from, to).sum() / (double) KEYS)
          .isCloseTo(1 - (double) from / to, within(0.004));
      assertThat(Arrays.stream(loads))
          .allSatisfy(
              load -> assertThat((double) load).isCloseTo(mean, within(5 * Math.sqrt(mean))));
    }
  }

  @Test
  void of_fewerPartitionsThanTheBase_isRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Placement.of(Base.of(12), 11))
        .withMessageContainingAll("base 12", "11 partitions");
  }
}
