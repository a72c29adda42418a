package io.keystay.kafka.growth.internal.topic;

import static io.keystay.kafka.internal.client.Blocking.await;
import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.toMap;

import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.GatePresence;
import io.keystay.kafka.internal.client.Groups;
import io.keystay.kafka.internal.text.Printable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListGroupsOptions;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/** Finds the groups that read a topic: those with a commit in it, or a partition of it. */
public final class Readers {
  /** The protocols of groups that commit offsets. One that only ever commits has an empty name. */
  private static final Set<String> PROTOCOLS = Set.of("consumer", "streams", "");

  /** What a group's members show of a gate. */
  public enum Gating {
    GATED("has a gate"),
    UNGATED("has a member without a gate"),
    STOPPED("has no members and shows no gate: it has stopped, or assigns itself partitions"),
    STREAMS("is a Kafka Streams application, which has no gate"),
    HIDDEN("may read the topic, but you may not describe it");

    private final String phrase;

    Gating(String phrase) {
      this.phrase = phrase;
    }
  }

  /**
   * A group that reads the topic.
   *
   * @param committed the partitions of any topic in which it has a commit
   * @param assigned those that its members have, if it has members that can be described
   */
  public record Reader(
      String group,
      Gating gating,
      Set<TopicPartition> committed,
      Optional<Set<TopicPartition>> assigned) {
    public Reader(String group, Gating gating, Set<TopicPartition> committed) {
      this(group, gating, committed, Optional.empty());
    }

    /** Returns whether it has members, and they have yet to take up one of the partitions. */
    public boolean lacksAnyOf(Collection<TopicPartition> partitions) {
      return assigned.filter(owned -> !owned.containsAll(partitions)).isPresent();
    }

    public String describe() {
      return "Group '" + Printable.text(group) + "' " + gating.phrase + ".";
    }
  }

  private Readers() {}

  /** Returns the readers in the order of their names. */
  public static List<Reader> of(Connection kafka, String topic) {
    List<GroupListing> groups = groups(kafka);
    if (groups.isEmpty()) {
      return List.of();
    }
    var everything = new ListConsumerGroupOffsetsSpec();
    var commits =
        kafka
            .admin()
            .listConsumerGroupOffsets(
                groups.stream().collect(toMap(GroupListing::groupId, group -> everything)));
    Map<String, ? extends Future<ConsumerGroupDescription>> descriptions =
        kafka
            .admin()
            .describeConsumerGroups(
                groups.stream().filter(g -> !isStreams(g)).map(GroupListing::groupId).toList())
            .describedGroups();
    List<Reader> readers = new ArrayList<>();
    for (GroupListing group : groups) {
      String id = group.groupId();
      try {
        var description = descriptions.get(id);
        Collection<MemberDescription> members =
            description == null ? List.of() : await(description).members();
        Set<TopicPartition> committed = await(commits.partitionsToOffsetAndMetadata(id)).keySet();
        Set<TopicPartition> assigned = new HashSet<>();
        members.forEach(member -> assigned.addAll(member.assignment().topicPartitions()));
        if (covers(committed, topic) || covers(assigned, topic)) {
          var read = committed.stream().filter(p -> p.topic().equals(topic)).toList();
          Gating gating =
              isStreams(group) && hasMembers(group)
                  ? Gating.STREAMS
                  : gating(kafka, id, members, read);
          readers.add(
              new Reader(
                  id,
                  gating,
                  committed,
                  members.isEmpty() ? Optional.empty() : Optional.of(assigned)));
        }
      } catch (GroupIdNotFoundException deletedMeanwhile) {
        // It reads nothing any more.
      } catch (GroupAuthorizationException e) {
        readers.add(new Reader(id, Gating.HIDDEN, Set.of()));
      }
    }
    return readers;
  }

  /** Returns the application that a topic is named after, as Kafka Streams names its own. */
  public static Optional<String> owner(Connection kafka, String topic) {
    if (!topic.endsWith("-changelog") && !topic.endsWith("-repartition")) {
      return Optional.empty();
    }
    return groups(kafka).stream()
        .map(GroupListing::groupId)
        .filter(group -> topic.startsWith(group + "-"))
        .max(comparingInt(String::length));
  }

  /** Listing is the one call that answers for groups of every protocol. */
  public static boolean isRunning(Connection kafka, String group) {
    return groups(kafka).stream().anyMatch(g -> g.groupId().equals(group) && hasMembers(g));
  }

  public static boolean exists(Connection kafka, String group) {
    return groups(kafka).stream().anyMatch(listed -> listed.groupId().equals(group));
  }

  private static boolean hasMembers(GroupListing group) {
    GroupState state = group.groupState().orElse(GroupState.UNKNOWN);
    return state != GroupState.EMPTY && state != GroupState.DEAD;
  }

  /**
   * A listing asks every broker, and waits to its end for one that has just died. So it is short.
   */
  private static List<GroupListing> groups(Connection kafka) {
    var options = new ListGroupsOptions().timeoutMs((int) Blocking.PATIENCE.toMillis() / 4);
    return Blocking.retrying(() -> await(kafka.admin().listGroups(options).all())).stream()
        .filter(group -> PROTOCOLS.contains(group.protocol()))
        .filter(group -> !Groups.isOwn(group.groupId()))
        .sorted(Comparator.comparing(GroupListing::groupId))
        .toList();
  }

  private static boolean isStreams(GroupListing group) {
    return group.type().filter(GroupType.STREAMS::equals).isPresent();
  }

  private static boolean covers(Set<TopicPartition> partitions, String topic) {
    return partitions.stream().anyMatch(partition -> partition.topic().equals(topic));
  }

  private static Gating gating(
      Connection kafka,
      String group,
      Collection<MemberDescription> members,
      List<TopicPartition> read) {
    if (members.stream().anyMatch(member -> member.clientId().contains("-StreamThread-"))) {
      return Gating.STREAMS;
    }
    if (GatePresence.isGated(kafka, group, members, read)) {
      return Gating.GATED;
    }
    return members.isEmpty() ? Gating.STOPPED : Gating.UNGATED;
  }
}
