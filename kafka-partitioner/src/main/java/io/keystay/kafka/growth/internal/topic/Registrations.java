package io.keystay.kafka.growth.internal.topic;

import static io.keystay.kafka.internal.client.Blocking.await;

import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.Registration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.DeleteConsumerGroupsOptions;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListGroupsOptions;
import org.apache.kafka.common.errors.ApiException;

/** Reads and removes what coordinated producers have committed for a run of a cutover. */
public final class Registrations {
  /** A listing waits to its end for a broker that has just died, and a pause must not. */
  private static final int LIST_TIMEOUT_MS = 5_000;

  private Registrations() {}

  /**
   * Returns the run's registrations by group. The groups that are already known are read even if
   * the listing misses them, as it can while their coordinator changes.
   */
  public static Map<String, Registration> read(Connection kafka, String run, Set<String> known) {
    Set<String> groups = new HashSet<>(known);
    groups.addAll(list(kafka, run));
    return reread(kafka, groups);
  }

  /** Returns the registrations in the given groups. */
  public static Map<String, Registration> reread(Connection kafka, Set<String> groups) {
    Map<String, Registration> found = new TreeMap<>();
    kafka
        .groups()
        .committed(groups)
        .forEach(
            (group, commits) ->
                Optional.ofNullable(commits.get(ControlTopic.PARTITION))
                    .ifPresent(
                        commit -> found.put(group, Registration.decode(group, commit.metadata()))));
    return found;
  }

  /** Deletes the groups of a run that has ended, if that is permitted. Kafka expires the rest. */
  public static void remove(Connection kafka, String run) {
    try {
      List<String> groups = list(kafka, run);
      if (!groups.isEmpty()) {
        await(
            kafka
                .admin()
                .deleteConsumerGroups(
                    groups, new DeleteConsumerGroupsOptions().timeoutMs(LIST_TIMEOUT_MS))
                .all());
      }
    } catch (ApiException leftToExpire) {
      // Nothing reads them again.
    }
  }

  private static List<String> list(Connection kafka, String run) {
    var options = new ListGroupsOptions().timeoutMs(LIST_TIMEOUT_MS);
    return await(kafka.admin().listGroups(options).all()).stream()
        .map(GroupListing::groupId)
        .filter(group -> group.startsWith(Registration.groupPrefix(run)))
        .toList();
  }
}
