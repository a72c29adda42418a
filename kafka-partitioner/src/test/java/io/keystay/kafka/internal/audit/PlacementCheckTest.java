package io.keystay.kafka.internal.audit;

import static io.keystay.kafka.internal.audit.Samples.crc32;
import static io.keystay.kafka.internal.audit.Samples.keystay;
import static io.keystay.kafka.internal.audit.Samples.stock;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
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
