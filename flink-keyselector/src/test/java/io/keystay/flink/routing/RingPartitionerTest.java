package io.keystay.flink.routing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.keystay.ring.SlotRing;
import io.keystay.testkit.KeyStreams;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.LinkedList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RingPartitionerTest {
  @SuppressWarnings("ArrayRecordComponent") // The kind of key under test.
  private record Visit(String page, DayOfWeek day, int[] path) {}

  private record Caseless(String name) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Caseless that && name.equalsIgnoreCase(that.name);
    }

    @Override
    public int hashCode() {
      return name.length();
    }
  }

  /** Prints the homes of keys whose {@code hashCode} would differ between JVMs, and of others. */
  static final class OtherJvm {
    public static void main(String[] args) {
      System.out.print(homes());
    }

    static List<Integer> homes() {
      var partitioner = RingPartitioner.strict();
      return Stream.of(
              DayOfWeek.MONDAY,
              SECONDS,
              new byte[] {1, 2},
              new long[][] {{1}, {2, 3}},
              new DayOfWeek[] {DayOfWeek.FRIDAY, null},
              Tuple2.of("shop", DayOfWeek.SUNDAY),
              new Visit("home", DayOfWeek.TUESDAY, new int[] {4}),
              List.of(DayOfWeek.MONDAY, 'x', true, 1.5),
              new UUID(1, 2),
              new BigDecimal("1.50"),
              LocalDate.of(2024, 2, 29),
              null)
          .map(key -> partitioner.partition(key, 1000))
          .toList();
    }
  }

  @Test
  void partition_enumAndArrayKeysInTwoJvms_sameSubtask() throws Exception {
    Process other =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                // Two fresh JVMs can hand out the same identity hashes by chance; these are all 1.
                "-XX:+UnlockExperimentalVMOptions",
                "-XX:hashCode=2",
                "-cp",
                System.getProperty("java.class.path"),
                OtherJvm.class.getName())
            .start();

    String printed = new String(other.getInputStream().readAllBytes(), UTF_8);

    assertThat(other.waitFor()).isZero();
    assertThat(printed).isEqualTo(OtherJvm.homes().toString());
  }

  @Test
  void partition_equalListsOfOtherClasses_sameSubtask() {
    var partitioner = RingPartitioner.strict();

    @SuppressWarnings("JdkObsolete")
    int linked = partitioner.partition(new LinkedList<>(List.of("a", "b")), 1000);

    assertThat(linked).isEqualTo(partitioner.partition(List.of("a", "b"), 1000));
  }

  static Stream<Object> unstableKeys() {
    return Stream.of(
        new Object(), Set.of(SECONDS), Tuple2.of(1, new StringBuilder()), new Caseless("a"));
  }

  @ParameterizedTest
  @MethodSource("unstableKeys")
  void partition_keyWithNoStableHash_refused(Object key) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> RingPartitioner.strict().partition(key, 4))
        .withMessageContainingAll("cannot route", "Select the fields");
  }

  static Stream<IntFunction<Object>> keyShapes() {
    return Stream.of(
        i -> "user-" + i,
        i -> i,
        i -> (long) i << 32,
        i -> (double) i,
        i -> new UUID(i, i),
        i -> Tuple2.of(i % 400, i / 400),
        i -> new int[] {i % 400, i / 400});
  }

  @ParameterizedTest
  @MethodSource("keyShapes")
  void strict_oneMoreSubtask_takesItsShareAndMovesNothingElse(IntFunction<Object> keys) {
    var before = RingPartitioner.strict();
    var after = RingPartitioner.strict();
    int[] loads = new int[13];

    for (int i = 0; i < 65_000; i++) {
      int home = after.partition(keys.apply(i), 13);
      loads[home]++;
      if (home != 12 && home != before.partition(keys.apply(i), 12)) {
        throw new AssertionError("Key " + i + " moved between old subtasks");
      }
    }

    assertThat(Arrays.stream(loads)).allMatch(load -> load > 4_700 && load < 5_300);
  }

  @Test
  void bounded_sixteenEquallyBusyKeysOnSixteenSubtasks_noneOverTheCap() throws Exception {
    for (int naming = 0; naming < 10; naming++) {
      List<String> keys = KeyStreams.uniform(16, 32_000, naming);

      assertThat(busiestOverMean(RingPartitioner.strict(), keys, 16)).isGreaterThan(1.9);
      assertThat(busiestOverMean(RingPartitioner.bounded(), keys, 16)).isLessThanOrEqualTo(1.25);
    }
  }

  @Test
  void bounded_keysOfOneKeystayPartition_stayHome() {
    var strict = RingPartitioner.strict();
    var bounded = RingPartitioner.bounded();
    SlotRing topic = SlotRing.of(12);

    long spilled =
        IntStream.range(0, 120_000)
            .mapToObj(i -> "user-" + i)
            .filter(key -> topic.slotOf(key.getBytes(UTF_8)) == 3)
            .filter(key -> bounded.partition(key, 12) != strict.partition(key, 12))
            .count();

    assertThat(spilled).isLessThan(100);
  }

  @ParameterizedTest
  @ValueSource(doubles = {1, 0, Double.NaN, Double.POSITIVE_INFINITY})
  void bounded_badFactor_refused(double factor) {
    assertThatIllegalArgumentException().isThrownBy(() -> RingPartitioner.bounded(factor));
  }

  /** Routes with a copy, as Flink does. */
  private static double busiestOverMean(
      RingPartitioner<String> original, List<String> keys, int subtasks) throws Exception {
    RingPartitioner<String> partitioner = InstantiationUtil.clone(original);
    int[] loads = new int[subtasks];
    keys.forEach(key -> loads[partitioner.partition(key, subtasks)]++);
    return Arrays.stream(loads).max().orElseThrow() * (double) subtasks / keys.size();
  }
}
