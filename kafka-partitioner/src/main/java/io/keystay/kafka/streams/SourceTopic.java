package io.keystay.kafka.streams;

import io.keystay.kafka.Base;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.TopicHistory;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.TopicDescription;

/** A topic that an application reads, as it is when the application starts. */
record SourceTopic(TopicDescription description, TopicHistory history) {
  /** Returns those of the topics that exist, by name. */
  static Map<String, SourceTopic> of(Map<String, TopicDescription> topics, ControlState control) {
    Map<String, SourceTopic> sources = new TreeMap<>();
    topics.forEach(
        (name, topic) ->
            sources.put(name, new SourceTopic(topic, TopicHistory.of(control, topic))));
    return sources;
  }

  String name() {
    return description.name();
  }

  int count() {
    return description.partitions().size();
  }

  /** Returns how many partitions place keys. Any others were added by hand, and are unused. */
  int activeCount() {
    return history.activeCount(count());
  }

  Optional<Base> recordedBase() {
    return history.base(count()).map(Base::parse);
  }
}
