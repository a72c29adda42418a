package io.keystay.kafka.internal.client;

import static io.keystay.kafka.internal.client.Blocking.await;
import static io.keystay.kafka.internal.client.Blocking.retrying;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/** Blocking forms of the admin calls about a group's offsets. Thread-safe. */
public final class Groups {
  /** Begins the name of a group that Keystay keeps for itself. */
  public static final String OWN_PREFIX = "keystay-";

  /** Follows the name of a gated group in those of its side groups. */
  static final String GATE_SUFFIX = ".keystay-gate";

  private final Admin admin;

  Groups(Admin admin) {
    this.admin = admin;
  }

  /** Returns whether Keystay keeps the group for itself. No such group reads a topic. */
  public static boolean isOwn(String group) {
    return group.startsWith(OWN_PREFIX) || group.endsWith(GATE_SUFFIX);
  }

  /** Returns all that a group has committed. A partition without a commit is absent. */
  public Map<TopicPartition, OffsetAndMetadata> committed(String group) {
    var commits =
        new HashMap<>(await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()));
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
