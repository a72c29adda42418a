package io.keystay.kafka.internal.producer;

import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.Registration;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.internal.producer.WatchedTopic.Look;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.AlterConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Reads the views of watched topics, with no more requests than each needs. For one thread. */
final class TopicLookup {
  /** A commit here is checked for permission and then fails, as the partition does not exist. */
  private static final TopicPartition NOWHERE =
      new TopicPartition(ControlTopic.NAME, Integer.MAX_VALUE);

  private final Connection kafka;
  private final ControlTopic control;
  private final Map<String, TopicDescription> descriptions = new HashMap<>();
  private boolean mayRegister;

  TopicLookup(Connection kafka, ControlTopic control) {
    this.kafka = kafka;
    this.control = control;
  }

  /**
   * Describes the topics that were asked for, and renews each settled view whose count still
   * stands. That needs no control topic. Returns those that need their record read.
   */
  Set<WatchedTopic> confirmCounts(List<WatchedTopic> topics, Map<WatchedTopic, Look> looks) {
    long asked = System.nanoTime();
    Set<String> names = topics.stream().map(topic -> topic.name).collect(Collectors.toSet());
    descriptions
        .keySet()
        .removeIf(name -> !names.contains(name) && !name.equals(ControlTopic.NAME));
    describe(
        topics.stream()
            .filter(
                topic ->
                    looks.containsKey(topic)
                        || (topic.isWatched() && !descriptions.containsKey(topic.name)))
            .toList());
    Set<WatchedTopic> unanswered = new HashSet<>();
    looks.forEach(
        (topic, look) -> {
          TopicView before = topic.view();
          if (look == Look.COUNT
              && before != null
              && before.isSettled()
              && isSameTopic(topic)
              && partitions(topic) == before.partitions()) {
            topic.publish(before.confirmedAt(asked), topic.metadataAge());
          } else {
            unanswered.add(topic);
          }
        });
    return unanswered;
  }

  /**
   * Returns new views of the topics that need their record read, and of those under a lease. A
   * topic whose own record cannot be used is told so, and left out.
   */
  Map<WatchedTopic, TopicView> read(
      long asked, List<WatchedTopic> topics, Set<WatchedTopic> unanswered) {
    List<WatchedTopic> due =
        topics.stream().filter(topic -> unanswered.contains(topic) || topic.isWatched()).toList();
    Optional<ControlState> state = due.isEmpty() ? Optional.empty() : readControl();
    Map<WatchedTopic, TopicView> views = new HashMap<>();
    for (WatchedTopic topic : due) {
      try {
        views.put(topic, view(asked, topic, state));
      } catch (KafkaException | IllegalArgumentException unusable) {
        topic.fail(unusable);
      }
    }
    return views;
  }

  private TopicView view(long asked, WatchedTopic topic, Optional<ControlState> state) {
    TopicDescription description = descriptions.get(topic.name);
    if (description == null) {
      throw new UnknownTopicOrPartitionException("There is no topic " + topic.name);
    }
    TopicView view = TopicView.of(asked, description, partitions(topic), state);
    if (topic.view() == null) {
      state.ifPresent(
          records -> requireUnused(TopicHistory.of(records, description), topic.name, view));
    }
    return view;
  }

  /** A topic never shrinks, but a broker may lag. */
  private int partitions(WatchedTopic topic) {
    TopicDescription description = descriptions.get(topic.name);
    TopicView before = topic.view();
    int described = description == null ? 0 : description.partitions().size();
    return before != null && isSameTopic(topic)
        ? Math.max(described, before.partitions())
        : described;
  }

  private boolean isSameTopic(WatchedTopic topic) {
    TopicDescription description = descriptions.get(topic.name);
    TopicView before = topic.view();
    return before != null && description != null && before.topicId().equals(description.topicId());
  }

  /** A broker that knows of a new partition knows of the control topic too, so one request asks. */
  private void describe(List<WatchedTopic> topics) {
    if (!topics.isEmpty()) {
      List<String> names = new ArrayList<>(List.of(ControlTopic.NAME));
      topics.forEach(topic -> names.add(topic.name));
      try {
        descriptions.putAll(kafka.topics().describe(names));
      } catch (TopicAuthorizationException e) {
        throw new KafkaException(
            "A coordinated producer needs the permission Read on the topic "
                + ControlTopic.NAME
                + ": "
                + e.getMessage(),
            e);
      }
    }
  }

  private Optional<ControlState> readControl() {
    requireRegistrationPermitted();
    Optional<TopicDescription> topic = Optional.ofNullable(descriptions.get(ControlTopic.NAME));
    topic.ifPresent(control::catchUp);
    return topic.map(read -> control.state());
  }

  /** Found later, in the middle of a growth, a missing permission would stop a running producer. */
  private void requireRegistrationPermitted() {
    if (mayRegister) {
      return;
    }
    try {
      var commit = Map.of(NOWHERE, new OffsetAndMetadata(0));
      var options = new AlterConsumerGroupOffsetsOptions().timeoutMs(2_000);
      Blocking.await(
          kafka
              .admin()
              .alterConsumerGroupOffsets(Registration.groupPrefix("check"), commit, options)
              .partitionResult(NOWHERE));
    } catch (GroupAuthorizationException e) {
      throw new KafkaException(
          "A coordinated producer needs the permission Read on groups that start with "
              + Registration.GROUP_PREFIX
              + ".",
          e);
    } catch (ApiException expected) {
      // The partition is unknown, or the coordinator is down, which is no reason to stop a send.
    }
    mayRegister = true;
  }

  /**
   * Under release 0.1.0, producers followed partitions that were added by hand after a recorded
   * growth. Going by that record would move those keys back.
   */
  private void requireUnused(TopicHistory history, String topic, TopicView view) {
    if (history.adoption().isEmpty() && view.activeCount() < view.partitions()) {
      var added =
          Topics.partitions(topic, view.partitions())
              .subList(view.activeCount(), view.partitions());
      if (kafka.topics().endOffsets(added).values().stream().anyMatch(end -> end > 0)) {
        throw new KafkaException(
            ("Its last recorded growth was to %d partitions, but it has %d, and the others hold"
                    + " records. Record that with 'keystay grow'.")
                .formatted(view.activeCount(), view.partitions()));
      }
    }
  }
}
