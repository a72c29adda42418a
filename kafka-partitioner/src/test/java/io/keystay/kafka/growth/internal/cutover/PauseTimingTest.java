package io.keystay.kafka.growth.internal.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Simulated groups, in a partition that gains a record every millisecond. */
class PauseTimingTest {
  private static final long SAMPLE = 50;

  @ParameterizedTest
  @ValueSource(longs = {100, 5_000, 60_000})
  void length_justBeforeACommit_isShortWhateverThePeriod(long period) {
    long now = 3 * period + 2_000;
    var timing = timing(now, watch(now, period, 0, 0));

    long start =
        LongStream.range(now, now + period)
            .filter(time -> timing.length(time) == timing.shortestLength(now))
            .findFirst()
            .orElseThrow();

    long trueCommit = Math.floorMod(-start - PauseTiming.LEAD, period) + PauseTiming.LEAD;
    assertThat(trueCommit).isLessThanOrEqualTo(PauseTiming.LEAD + 2 * SAMPLE);
  }

  @Test
  void shortestLength_twoGroupsOutOfStep_spansTheNearerGap() {
    var timing = timing(20_000, watch(20_000, 5_000, 0, 0), watch(20_000, 5_000, 4_000, 0));

    assertThat(timing.shortestLength(20_000)).isEqualTo(PauseTiming.LEAD + 1_000);
  }

  @Test
  void shortestLength_groupThatIsBehind_includesItsLag() {
    var timing = timing(100_000, watch(100_000, 5_000, 0, 40_000));

    assertThat(timing.shortestLength(100_000)).isBetween(39_000L, 41_000L);
  }

  @Test
  void forecast_slowCommitterWithACommitOffTheBeat_waitsUntilItIsSteady() {
    var rhythm = new CommitRhythm();
    var commits = new TreeSet<>(List.of(0L, 20_000L, 60_000L, 120_000L, 180_000L));
    for (long now = 0; now <= 180_000; now += SAMPLE) {
      assertThat(rhythm.forecast(now)).isEmpty();
      rhythm.sample(now, commits.floor(now), now);
    }

    assertThat(rhythm.forecast(180_000).orElseThrow().period()).isEqualTo(60_000);
  }

  @Test
  void forecast_groupThatHasStoppedCommitting_isUnknown() {
    CommitRhythm rhythm = watch(20_000, 1_000, 0, 0);

    rhythm.sample(21_000, 20_000, 21_000);
    rhythm.sample(40_000, 20_000, 40_000);

    assertThat(rhythm.forecast(40_000)).isEmpty();
  }

  @Test
  void forecast_nothingLeftButAMarker_needsNoCommit() {
    var rhythm = new CommitRhythm();
    rhythm.sample(0, 10, 11);
    assertThat(rhythm.forecast(2_000)).isEmpty();

    rhythm.pass(11);
    rhythm.sample(2_000, 10, 11);

    assertThat(timing(2_000, rhythm).length(2_000)).isEqualTo(PauseTiming.LEAD);
  }

  private static CommitRhythm watch(long until, long period, long phase, long lag) {
    var rhythm = new CommitRhythm();
    for (long now = 0; now <= until; now += SAMPLE) {
      long lastCommit = now - Math.floorMod(now - phase, period);
      rhythm.sample(now, Math.max(0, lastCommit - lag), now);
    }
    return rhythm;
  }

  private static PauseTiming timing(long now, CommitRhythm... rhythms) {
    return new PauseTiming(
        Stream.of(rhythms).map(rhythm -> rhythm.forecast(now).orElseThrow()).toList());
  }
}
