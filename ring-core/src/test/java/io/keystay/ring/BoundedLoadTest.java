package io.keystay.ring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.keystay.testkit.KeyStreams;
import io.keystay.testkit.Routing;
import io.keystay.testkit.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.DoubleRange;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BoundedLoadTest {
  /** The documented allowance, and the record that crosses a level. */
  private static final double ALLOWANCE = 32 + 1;

  private static final byte[] CELEBRITY = "celebrity".getBytes(UTF_8);

  private final AtomicLong clock = new AtomicLong();

  @Property(tries = 40, seed = "1")
  void route_anySkew_keepsEverySlotUnderTheCapAtEveryRecord(
      @ForAll @IntRange(min = 1, max = 60) int slots,
      @ForAll @DoubleRange(min = 1.05, max = 3) double factor,
      @ForAll @DoubleRange(min = 0, max = 2.5) double exponent,
      @ForAll @IntRange(min = 100, max = 50_000) int period,
      @ForAll long seed) {
    List<String> keys = KeyStreams.drifting(exponent, 2_000, 50_000, period, seed);

    var routing = Routing.of(keys, slots, bounded(slots, factor)::route);

    assertThat(routing.worstExcess(factor)).isLessThanOrEqualTo(ALLOWANCE);
  }

  @ParameterizedTest
  @ValueSource(ints = {12, 48})
  void route_skewedKeys_splitsOnlyTheHottestAndSpillsSteadily(int slots) {
    List<String> keys = KeyStreams.zipf(1.2, 50_000, 400_000, 7);

    var routing = Routing.of(keys, slots, bounded(slots, 1.25)::route);

    assertThat(routing.splitKeys()).contains("user-7-0").hasSizeLessThan(30);
    assertThat(routing.worstStretch(2_000 * slots)).isLessThanOrEqualTo(1.25);
  }

  @ParameterizedTest
  @ValueSource(doubles = {1.1, 1.25, 2})
  void route_evenKeys_spillsNothing(double factor) {
    BoundedLoad load = bounded(48, factor);

    KeyStreams.uniform(200_000, 300_000, 3).forEach(key -> load.route(key.getBytes(UTF_8)));

    assertThat(load.stats().records()).isEqualTo(300_000);
    assertThat(load.stats().spilled()).isZero();
  }

  @Test
  void route_sevenKeysNowAndThen_givesEachOneSlot() {
    SlotRing ring = SlotRing.of(3);
    BoundedLoad load = bounded(3, 1.25);
    var random = new Random(5);
    // The worst seven: they all have one home.
    List<String> keys =
        IntStream.iterate(0, i -> i + 1)
            .mapToObj(i -> "key-" + i)
            .filter(key -> ring.slotOf(key) == 0)
            .limit(7)
            .toList();

    for (int record = 0; record < 20_000; record++) {
      clock.addAndGet(Duration.ofMillis(random.nextInt(2_000)).toNanos());
      assertThat(load.route(keys.get(random.nextInt(7)).getBytes(UTF_8))).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 20, 200, 2_000})
  void route_slowStream_exceedsTheCapOnlyByTheRenewedAllowance(int perSecond) {
    BoundedLoad load = bounded(12, 1.25);
    int seconds = 100;

    var routing =
        Routing.of(
            KeyStreams.zipf(1.5, 1_000, perSecond * seconds, 1),
            12,
            key -> {
              clock.addAndGet(Duration.ofSeconds(1).toNanos() / perSecond);
              return load.route(key);
            });

    assertThat(routing.worstExcess(1.25)).isLessThanOrEqualTo(ALLOWANCE + 16.0 * seconds / 5);
    assertThat(load.stats().spilled() == 0).isEqualTo(perSecond == 2);
  }

  @Test
  void route_keyThatCools_returnsHome() {
    BoundedLoad load = bounded(12, 1.25);
    var hot = Routing.of(nCopies(50_000, "celebrity"), 12, load::route);
    KeyStreams.uniform(50_000, 150_000, 1).forEach(key -> load.route(key.getBytes(UTF_8)));

    List<String> cooled = new ArrayList<>(KeyStreams.uniform(50_000, 50_000, 2));
    cooled.addAll(nCopies(100, "celebrity"));
    Collections.shuffle(cooled, new Random(3));
    long spilledWhileHot = load.stats().spilled();
    cooled.forEach(key -> load.route(key.getBytes(UTF_8)));

    assertThat(hot.slotsUsed()).isGreaterThanOrEqualTo(10);
    assertThat(load.stats().spilled()).isEqualTo(spilledWhileHot);
  }

  @Test
  void route_afterAQuietSpell_sendsAHotKeyHome() {
    BoundedLoad load = bounded(12, 1.25);
    for (int record = 0; record < 100_000; record++) {
      load.route(CELEBRITY);
    }

    List<Integer> slots = new ArrayList<>();
    for (int record = 0; record < 200; record++) {
      clock.addAndGet(Duration.ofMinutes(2).toNanos());
      slots.add(load.route(CELEBRITY));
    }

    // The run that it was in may last for 32 more records.
    assertThat(slots.subList(32, 200)).containsOnly(SlotRing.of(12).slotOf(CELEBRITY));
  }

  @Test
  void route_oneKeyOnAThousandSlots_holdsTheCap() {
    var routing = Routing.of(nCopies(300_000, "celebrity"), 1_000, bounded(1_000, 1.25)::route);

    assertThat(routing.worstExcess(1.25)).isLessThanOrEqualTo(ALLOWANCE);
  }

  @Test
  void route_sixteenThreadsOneKeyWhileCountersFade_endsAndHoldsTheCap() {
    // Every reading of this clock ages the counters, so they fade thousands of times.
    BoundedLoad load = BoundedLoad.over(SlotRing.of(2), 1.25, () -> clock.addAndGet(3_000_000));
    var loads = new AtomicLongArray(2);

    Threads.race(
        16,
        thread -> {
          for (int record = 0; record < 100_000; record++) {
            loads.incrementAndGet(load.route(CELEBRITY));
          }
          return load.stats();
        });

    assertThat(load.stats().records()).isEqualTo(1_600_000);
    assertThat(load.stats().spilled()).isEqualTo(loads.get(1 - SlotRing.of(2).slotOf(CELEBRITY)));
    assertThat(Math.max(loads.get(0), loads.get(1))).isLessThanOrEqualTo(1_000_000);
  }

  @Test
  void stats_hotKey_reportsTheRecentPeak() {
    BoundedLoad load = bounded(12, 1.25);
    assertThat(load.stats()).isEqualTo(new BoundedLoad.Stats(0, 0, 1));

    var routing = Routing.of(nCopies(10_000, "celebrity"), 12, load::route);

    assertThat(load.stats().peakOverMean()).isCloseTo(routing.peakOverMean(), within(1e-6));
  }

  @ParameterizedTest
  @ValueSource(doubles = {1, 0.5, -2, Double.NaN, Double.POSITIVE_INFINITY})
  void over_badFactor_isRefused(double factor) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> BoundedLoad.over(SlotRing.of(3), factor))
        .withMessageContaining("above 1");
  }

  private BoundedLoad bounded(int slots, double factor) {
    return BoundedLoad.over(SlotRing.of(slots), factor, clock::get);
  }
}
