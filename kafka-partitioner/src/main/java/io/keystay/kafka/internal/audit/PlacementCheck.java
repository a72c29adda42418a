package io.keystay.kafka.internal.audit;

import static java.util.Comparator.comparingLong;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.text.Printable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * Whether a topic's newest records lie where a placement puts them. Immutable.
 *
 * <p>A topic that has grown rightly holds records from its earlier partition counts: those that
 * Keystay placed with the same base, and those that Kafka's default placed on fewer partitions than
 * the base. Any other record away from its key's home is misplaced, and one is enough to fail.
 */
public final class PlacementCheck {
  private final String topic;
  private final Placement placement;
  private final long checked;
  private final long earlier;
  private final List<SampledKey> misplaced;

  private PlacementCheck(TopicSample sample, Placement placement) {
    List<SampledKey> keys = sample.keys();
    List<SampledKey> away = new ArrayList<>(keys);
    away.removeIf(key -> key.isAtHome(placement));
    long awayRecords = SampledKey.records(away);
    away.removeIf(new PastOrPresentHome(placement));
    if (!placement.base().isNew() && !away.isEmpty()) {
      int base = placement.base().partitions();
      // Past the base, a partition can hold moved rows, which keep their old timestamps.
      removeOlderThanBase(away, new GrowthTimes(sample, keys, base), base);
    }
    this.topic = sample.topic();
    this.placement = placement;
    this.checked = SampledKey.records(keys);
    this.earlier = awayRecords - SampledKey.records(away);
    this.misplaced = away;
  }

  /** Samples a topic and checks it. It joins no group and writes nothing. */
  public static PlacementCheck run(Map<String, ?> clientConfig, String topic, Placement placement) {
    return of(TopicSample.read(clientConfig, topic), placement);
  }

  public static PlacementCheck of(TopicSample sample, Placement placement) {
    return new PlacementCheck(sample, placement);
  }

  static boolean follows(TopicSample sample, Base base) {
    return of(sample, Placement.of(base, sample.partitions())).follows();
  }

  /** Returns whether no sampled record is misplaced, as is true of an empty topic. */
  public boolean follows() {
    return misplaced.isEmpty();
  }

  /** Returns how many sampled records have a key. */
  public long checked() {
    return checked;
  }

  /** Returns how many records are away from home because an earlier count placed them. */
  public long earlier() {
    return earlier;
  }

  /** Returns how many records are away from home for no good reason. */
  public long misplaced() {
    return SampledKey.records(misplaced);
  }

  /**
   * Says what is wrong, by the newest misplaced record, and what to do next.
   *
   * @throws IllegalStateException if the topic follows the placement
   */
  public String problem() {
    if (follows()) {
      throw new IllegalStateException("Topic '" + topic + "' follows the placement");
    }
    SampledKey newest = Collections.max(misplaced, comparingLong(key -> key.newest));
    return String.format(
        "Topic '%s' does not follow base %s on %d partitions: %,d of %,d sampled records are"
            + " misplaced, such as key %s in partition %d, whose home is %d. Run 'keystay audit' to"
            + " see what wrote them.",
        topic,
        placement.base(),
        placement.partitions(),
        misplaced(),
        checked,
        Printable.key(newest.bytes),
        newest.partition,
        placement.partitionOf(newest.bytes));
  }

  /** Removes what Kafka's default wrote before the topic grew to its base. */
  private static void removeOlderThanBase(List<SampledKey> away, GrowthTimes times, int base) {
    List<WriterFit> counts = WriterFit.ofCounts(ClientHash.MURMUR2, base - 1, away);
    away.removeIf(times.withinOnePartition(away));
    for (int count = 2; count < base; count++) {
      var writer = new Writer.Modulo(ClientHash.MURMUR2, count);
      away.removeIf(
          times.within(count, counts.get(count - 1).isConvincing()).and(s -> s.fits(writer)));
    }
  }
}
