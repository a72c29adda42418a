package io.keystay.kafka.internal.client;

import static io.keystay.kafka.internal.client.Blocking.await;
import static io.keystay.kafka.internal.client.Blocking.retrying;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Blocking forms of the admin calls about a group's offsets. Thread-safe. */
public final class Groups {
  /** Begins the name of every group that Keystay keeps for itself. None of them reads a topic. */
  public static final String OWN_PREFIX = "keystay-";

  private final Admin admin;

  Groups(Admin admin) {
    this.admin = admin;
  }

  /** Returns all that a group has committed. A partition without a commit is absent. */
  public Map<TopicPartition, OffsetAndMetadata> committed(String group) {
    var commits =
        new HashMap<>(await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()));
    commits.values().removeIf(commit -> commit == null);
    return commits;
  }

  /** Commits offsets for a group that has no members. */
  public void commit(String group, Map<TopicPartition, OffsetAndMetadata> offsets) {
    if (!offsets.isEmpty()) {
      retrying(() -> await(admin.alterConsumerGroupOffsets(group, offsets).all()));
    }
  }
}
