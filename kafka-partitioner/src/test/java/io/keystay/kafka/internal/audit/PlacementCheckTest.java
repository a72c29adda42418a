package io.keystay.kafka.internal.audit;

import static io.keystay.kafka.internal.audit.Samples.crc32;
import static io.keystay.kafka.internal.audit.Samples.keystay;
import static io.keystay.kafka.internal.audit.Samples.stock;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.internal.control.Stamp;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlacementCheckTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  @ParameterizedTest
  @ValueSource(strings = {"new", "1", "6", "11"})
  void follows_stockTopic_onlyAtItsOwnCount(String wrongBase) {
    Samples topic = new Samples(12).write(1_000, stock(12));

    assertThat(topic.check("12").follows()).isTrue();
    assertThat(topic.check(wrongBase).follows()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"new, 3, 7, 12", "6, 6, 7, 12", "new, 65, 131, 300", "101, 101, 103, 300"})
  void follows_recordsFromEarlierCounts(String base, int first, int second, int last) {
    PlacementCheck check =
        new Samples(last)
            .write(3_000, keystay(base, first))
            .write(3_000, keystay(base, second))
            .write(3_000, keystay(base, last))
            .check(base);

    assertThat(check.follows()).isTrue();
    assertThat(check.checked()).isEqualTo(9_000);
    assertThat(check.earlier()).isPositive();
  }

  @Test
  void follows_grownByHandBeforeAdoption() {
    assertThat(new Samples(12).write(500, stock(8)).write(500, stock(12)).check("12").follows())
        .isTrue();
  }

  @Test
  void follows_producerStuckOnAnOldCount_isFalse() {
    assertThat(new Samples(12).write(500, stock(12)).write(500, stock(8)).check("12").follows())
        .isFalse();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 8})
  void follows_producerLearnsOfAGrowthLate_onlyWithinItsDelay(int before) {
    Samples topic = new Samples(12).write(500, stock(before)).write(500, stock(12));

    assertThat(topic.writeAfter(MINUTE, 500, stock(before)).check("12").follows()).isTrue();
    assertThat(topic.write(500, stock(before)).check("12").follows()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 8})
  void follows_busyTopicWithAProducerOnAnotherCount_isFalse(int count) {
    Samples lastMinutes =
        new Samples(12, 1_000)
            .write(500, stock(count))
            .writeAfter(MINUTE, 500, stock(12))
            .writeAfter(MINUTE, 500, stock(count));

    assertThat(lastMinutes.check("12").follows()).isFalse();
  }

  @Test
  void follows_everyKeyInPartitionZero_isFalse() {
    assertThat(new Samples(12).write(500, key -> 0).check("12").follows()).isFalse();
  }

  @Test
  void follows_fewKeysThatTheDefaultExplains_onlyIfTheBaseIsRecorded() {
    // Under base new, every key was in partition 0 while the topic had no other.
    ToIntFunction<byte[]> onlyZero = key -> stock(2).applyAsInt(key) == 0 ? 0 : -1;

    assertThat(new Samples(2).write(14, onlyZero).check("new").follows()).isFalse();
    assertThat(Samples.recorded("new", 2, 2).write(14, onlyZero).check("new").follows()).isTrue();
  }

  @Test
  void follows_boundedTopic_isJudgedByItsStamps() {
    Samples topic = new Samples(6).write(500, crc32(6));
    assertThat(topic.check("4").follows()).isFalse();

    topic.stamp(new Stamp(4, 4, true, 0)).write(50, crc32(4));
    topic.stamp(new Stamp(4, 6, true, 0)).write(50, crc32(6));

    assertThat(topic.check("4").follows()).isTrue();
    assertThat(topic.check("6").problem()).contains("stamped records with base 4");
    assertThat(topic.check("new").follows()).isFalse();
  }

  @Test
  void follows_windowedKeys_arePlacedWithoutTheirWindows() {
    ToIntFunction<byte[]> windowed = key -> stock(6).applyAsInt(Arrays.copyOf(key, key.length - 8));
    Samples topic = new Samples(6).endingKeysWith("-window1").write(500, windowed);
    assertThat(topic.check("6").follows()).isFalse();

    topic.stamp(new Stamp(6, 6, false, 8)).write(500, windowed);
    assertThat(topic.check("6").follows()).isTrue();
    assertThat(topic.write(50, crc32(6)).check("6").follows()).isFalse();
  }

  @Test
  void misplaced_foreignWriterOnManyPartitions_isNearlyAll() {
    assertThat(new Samples(300).write(3_000, crc32(300)).check("new").misplaced())
        .isGreaterThan(2_850);
  }

  @Test
  void problem_oneStrayRecord_namesIt() {
    PlacementCheck check =
        new Samples(12)
            .write(1_000, stock(12))
            .write(1, key -> (stock(12).applyAsInt(key) + 1) % 12)
            .check("12");

    assertThat(check.misplaced()).isEqualTo(1);
    assertThat(check.problem()).contains("'orders'", "1 of 1,001", "key-1000", "keystay audit");
  }
}
