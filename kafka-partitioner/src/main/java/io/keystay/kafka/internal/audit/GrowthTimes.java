package io.keystay.kafka.internal.audit;

import static io.keystay.kafka.internal.client.Connection.STALE_METADATA;

import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;

/**
 * When a topic had outgrown each earlier partition count: by the oldest sampled record of the
 * partitions that the count lacks.
 *
 * <p>Some count fits almost any stray record of a low partition, so only age tells a stray from a
 * record that came before a growth.
 */
final class GrowthTimes {
  private static final long NEVER = Long.MAX_VALUE;

  private final TopicSample sample;
  private final long[] grownBy;

  /** Dates the counts below {@code partitions}, from the records of just so many partitions. */
  GrowthTimes(TopicSample sample, List<SampledKey> keys, int partitions) {
    this.sample = sample;
    grownBy = new long[partitions + 1];
    Arrays.fill(grownBy, NEVER);
    for (SampledKey key : keys) {
      if (key.partition < partitions) {
        grownBy[key.partition] = Math.min(grownBy[key.partition], key.oldest);
      }
    }
    for (int count = partitions - 1; count > 0; count--) {
      grownBy[count] = Math.min(grownBy[count], grownBy[count + 1]);
    }
  }

  /**
   * Tests whether a key is old enough for a count to have placed it.
   *
   * <p>A count with convincing evidence is granted a producer's delay, if the sample reaches back
   * to the growth. If it does not, the growth may be long past: all of a busy topic's sample is
   * younger than the delay.
   */
  Predicate<SampledKey> within(int count, boolean convincing) {
    if (grownBy[count] == NEVER) {
      return key -> convincing;
    }
    long delay = convincing && sample.weight(count) == 1 ? STALE_METADATA.toMillis() : 0;
    return key -> key.newest - delay <= grownBy[count];
  }

  /**
   * Tests whether a key dates from when the topic had one partition. Every key fits that count, so
   * the evidence is how many of the given ones came before any other partition's.
   */
  Predicate<SampledKey> withinOnePartition(List<SampledKey> keys) {
    if (grownBy[1] == NEVER) {
      return key -> false;
    }
    long first = keys.stream().filter(s -> s.partition == 0 && s.oldest < grownBy[1]).count();
    return within(1, WriterFit.ofOnePartition(first).isConvincing()).and(s -> s.partition == 0);
  }
}
