package io.keystay.kafka.internal.audit;

import io.keystay.kafka.Base;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.TopicHistory;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.errors.TopicAuthorizationException;

/**
 * What the control topic says of a topic's placement.
 *
 * @param active the partitions that coordinated producers use: all, if no base is recorded
 * @param namesakeBase the base of another topic of this name, a deleted or a mirrored one
 * @param readable false if the user may not read the control topic, so that nothing is known
 */
public record RecordedPlacement(
    Optional<Base> base, int active, Optional<Base> namesakeBase, boolean readable) {
  static RecordedPlacement none(int partitions, boolean readable) {
    return new RecordedPlacement(Optional.empty(), partitions, Optional.empty(), readable);
  }

  static RecordedPlacement read(Connection kafka, TopicDescription topic) {
    int count = topic.partitions().size();
    ControlState control;
    try {
      control = ControlTopic.read(kafka);
    } catch (TopicAuthorizationException e) {
      return none(count, false);
    }
    TopicHistory history = TopicHistory.of(control, topic);
    return new RecordedPlacement(
        history.base(count).map(Base::parse),
        history.activeCount(count),
        TopicHistory.ofNamesakes(control, topic).base(Integer.MAX_VALUE).map(Base::parse),
        true);
  }
}
