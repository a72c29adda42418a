package io.keystay.kafka.growth.internal.cutover;

import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.Registration;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * What a cutover is to do.
 *
 * @param growths one for each topic, without a cut, in the order of their topics' names
 * @param producerWait how long a producer may take to see new partitions; zero if all are closed
 * @param ungatedGroups the groups that are not waited for, though they have no gate
 */
public record CutoverRequest(
    List<GrowthRecord> growths,
    Duration producerWait,
    Duration maxPause,
    Set<String> ungatedGroups) {
  List<String> topics() {
    return growths.stream().map(GrowthRecord::topic).toList();
  }

  List<TopicPartition> oldPartitions() {
    return growths.stream()
        .flatMap(growth -> Topics.partitions(growth.topic(), growth.from()).stream())
        .toList();
  }

  String transactionalId() {
    return "keystay-grow-" + growths.get(0).topic();
  }

  /** Returns the wait with the margin that producers allow their own metadata. */
  Duration waitWithMargin() {
    return producerWait.plus(producerWait.dividedBy(Registration.MARGIN_DIVISOR));
  }

  /** Returns whether a pause has to last until the group has committed up to the cut. */
  boolean waitsFor(Readers.Reader reader) {
    return reader.gating() != Readers.Gating.GATED && !ungatedGroups.contains(reader.group());
  }
}
