package io.keystay.kafka.internal.audit;

import static java.util.Comparator.comparingLong;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.control.Stamp;
import io.keystay.kafka.internal.text.Printable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Whether a topic's newest records lie where a placement puts them. Immutable.
 *
 * <p>A topic that has grown rightly holds records from its earlier partition counts: those that
 * Keystay placed with the same base, and those that Kafka's default placed on fewer partitions than
 * the base. Any other record away from its key's home is misplaced, and one is enough to fail. So
 * is a stamp that names another base. In a bounded topic, the stamps alone are judged.
 */
public final class PlacementCheck {
  private final String topic;
  private final Placement placement;
  private final long checked;
  private final long earlier;
  private final List<SampledKey> misplaced;
  private final Optional<Stamp> otherStamp;

  private PlacementCheck(TopicSample sample, Placement placement) {
    List<SampledKey> keys = sample.keys();
    List<SampledKey> away = new ArrayList<>(sample.isBounded() ? List.of() : keys);
    away.removeIf(key -> key.isAtHome(placement));
    long awayRecords = SampledKey.records(away);
    if (!away.isEmpty() && !isHashedByAClient(sample, keys, placement)) {
      away.removeIf(new PastOrPresentHome(placement));
      int base = placement.base().partitions();
      if (base > 0 && !away.isEmpty()) {
        // Past the base, a partition can hold moved rows, which keep their old timestamps.
        removeOlderThanBase(away, new GrowthTimes(sample, keys, base), base);
      }
    }
    this.otherStamp =
        sample.stamps().stream().filter(stamp -> contradicts(stamp, placement.base())).findFirst();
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

  /** Returns whether the sample follows a base, on the partitions that are in use. */
  public static boolean follows(TopicSample sample, Base base) {
    return base.partitions() <= sample.partitionsInUse()
        && of(sample, Placement.of(base, sample.partitionsInUse())).follows();
  }

  /** Returns whether no sampled record is misplaced, as is true of an empty topic. */
  public boolean follows() {
    return misplaced.isEmpty() && otherStamp.isEmpty();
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
    if (otherStamp.isPresent()) {
      return "Topic '%s' does not follow base %s: its producers have stamped records with base %s."
          .formatted(topic, placement.base(), otherStamp.get().baseText());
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

  /**
   * A few keys can pass by luck for records that Keystay placed at an earlier count. Unless the
   * base is on record, that does not outweigh a hash that puts them all where they are at this
   * count.
   */
  private static boolean isHashedByAClient(
      TopicSample sample, List<SampledKey> keys, Placement placement) {
    return placement.base().partitions() != placement.partitions()
        && sample.recorded().base().isEmpty()
        && sample.stampedRecords() == 0
        && Arrays.stream(ClientHash.values())
            .map(hash -> new Writer.Modulo(hash, placement.partitions()))
            .anyMatch(client -> keys.stream().allMatch(key -> key.fits(client)));
  }

  /** A stamp whose base is its count may be that of Kafka's default, before a growth by hand. */
  private static boolean contradicts(Stamp stamp, Base base) {
    return stamp.base() == stamp.partitions()
        ? stamp.base() > Math.max(1, base.partitions())
        : stamp.base() != base.partitions();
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
