package io.keystay.kafka.internal.client;

import static io.keystay.kafka.internal.client.Blocking.await;
import static io.keystay.kafka.internal.client.Blocking.retrying;

import io.keystay.kafka.internal.control.Registration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/** Blocking forms of the admin calls about a group's offsets. Thread-safe. */
public final class Groups {
  /** Follows the name of a gated group in those of its side groups. */
  static final String GATE_SUFFIX = ".keystay-gate";

  private final Admin admin;

  Groups(Admin admin) {
    this.admin = admin;
  }

  /** Returns whether Keystay keeps the group for itself. No such group reads a topic. */
  public static boolean isOwn(String group) {
    return group.startsWith(Registration.GROUP_PREFIX) || group.endsWith(GATE_SUFFIX);
  }

  /** Returns all that a group has committed. A partition without a commit is absent. */
  public Map<TopicPartition, OffsetAndMetadata> committed(String group) {
    return present(await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()));
  }

  /** As {@link #committed(String)}, with one request to each coordinator. */
  public Map<String, Map<TopicPartition, OffsetAndMetadata>> committed(Collection<String> groups) {
    Map<String, ListConsumerGroupOffsetsSpec> request = new HashMap<>();
    groups.forEach(group -> request.put(group, new ListConsumerGroupOffsetsSpec()));
    Map<String, Map<TopicPartition, OffsetAndMetadata>> commits = new HashMap<>();
    if (!groups.isEmpty()) {
      await(admin.listConsumerGroupOffsets(request).all())
          .forEach((group, offsets) -> commits.put(group, present(offsets)));
    }
    return commits;
  }

  private static Map<TopicPartition, OffsetAndMetadata> present(
      Map<TopicPartition, OffsetAndMetadata> offsets) {
    var commits = new HashMap<>(offsets);
    commits.values().removeIf(commit -> commit == null);
    return commits;
  }

  /** Returns a consumer group's description, or nothing if there is no such group. */
  public Optional<ConsumerGroupDescription> describe(String group) {
    try {
      return Optional.ofNullable(
          await(admin.describeConsumerGroups(List.of(group)).all()).get(group));
    } catch (GroupIdNotFoundException absent) {
      return Optional.empty();
    }
  }

  /** Commits offsets for a group that has no members. */
  public void commit(String group, Map<TopicPartition, OffsetAndMetadata> offsets) {
    if (!offsets.isEmpty()) {
      retrying(() -> await(admin.alterConsumerGroupOffsets(group, offsets).all()));
    }
  }
}
