package io.keystay.kafka.internal.client;

import static java.util.stream.Collectors.toSet;

import io.keystay.kafka.internal.control.GateEntry;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/**
 * Finds out whether a group's consumers have gates, from the {@linkplain GateEntry entries} that
 * gates commit in side groups.
 *
 * <p>An entry outlives its gate, as when a service goes back to a plain consumer. So that of a
 * subscriber counts only while its member id is in the group, and a restart changes that id, also
 * for a static member. A consumer that was assigned its partitions by hand has no id. It renews its
 * entries, and they count for {@link #LIFETIME}. A group that has stopped shows no gate, since
 * nobody knows what it will start as.
 */
public final class GatePresence {
  /** How long an entry without a member id counts. Clocks that differ by more hide such a gate. */
  public static final Duration LIFETIME = Duration.ofMinutes(1);

  /** Ends the client id of a gate of release 0.1.0, which writes no entries. */
  private static final String CLIENT_ID_SUFFIX = ".keystay-gate";

  private GatePresence() {}

  /**
   * Returns the group that holds the entries of a group's gates, one for each partition. Its name
   * begins with the group's, so that a permission for that prefix covers both.
   */
  public static String sideGroup(String group) {
    return group + Groups.GATE_SUFFIX;
  }

  /** Returns the group in which a member that has no partition puts one entry. */
  public static String standbyGroup(String group, String member) {
    return sideGroup(group + "." + member);
  }

  /**
   * Returns whether a group is running, with a gate in every consumer.
   *
   * @param members the group's members; any of them may be given a new partition, so all count
   * @param read the partitions that the group is known to read. If it has no members, a running
   *     gate must have each of them.
   */
  public static boolean isGated(
      Connection kafka,
      String group,
      Collection<MemberDescription> members,
      Collection<TopicPartition> read) {
    Map<TopicPartition, GateEntry> entries = current(kafka, group, members);
    if (members.isEmpty()) {
      return !read.isEmpty() && entries.keySet().containsAll(read);
    }
    Set<String> announced = entries.values().stream().map(GateEntry::member).collect(toSet());
    return members.stream()
        .allMatch(
            member ->
                announced.contains(member.consumerId())
                    || member.clientId().endsWith(CLIENT_ID_SUFFIX)
                    || !entries(kafka, standbyGroup(group, member.consumerId())).isEmpty());
  }

  /**
   * Returns the entries of a group's running gates, which tell among other things what they hold.
   */
  public static Map<TopicPartition, GateEntry> current(
      Connection kafka, String group, Collection<MemberDescription> members) {
    Set<String> ids = members.stream().map(MemberDescription::consumerId).collect(toSet());
    Map<TopicPartition, GateEntry> entries = entries(kafka, sideGroup(group));
    entries.values().removeIf(it -> ids.isEmpty() ? !isRenewed(it) : !ids.contains(it.member()));
    return entries;
  }

  /**
   * Returns, by topic, the least {@linkplain GateEntry#firstCount first count} that any gate of the
   * group has left. A group with neither a commit nor a running gate in a topic is starting anew,
   * and inherits nothing.
   */
  public static Map<String, Integer> firstCounts(Connection kafka, String group) {
    Map<String, Integer> counts = new HashMap<>();
    Set<String> read = new HashSet<>();
    entries(kafka, sideGroup(group))
        .forEach(
            (partition, entry) -> {
              counts.merge(partition.topic(), entry.firstCount(), Math::min);
              if (isRenewed(entry)) {
                read.add(partition.topic());
              }
            });
    if (!counts.isEmpty()) {
      kafka.groups().committed(group).keySet().forEach(partition -> read.add(partition.topic()));
    }
    counts.keySet().retainAll(read);
    return counts;
  }

  private static boolean isRenewed(GateEntry entry) {
    return entry.member().isEmpty()
        && Math.abs(System.currentTimeMillis() - entry.time()) <= LIFETIME.toMillis();
  }

  private static Map<TopicPartition, GateEntry> entries(Connection kafka, String sideGroup) {
    Map<TopicPartition, GateEntry> entries = new HashMap<>();
    try {
      kafka
          .groups()
          .committed(sideGroup)
          .forEach(
              (partition, commit) ->
                  GateEntry.decode(commit.metadata()).ifPresent(it -> entries.put(partition, it)));
    } catch (GroupAuthorizationException | GroupIdNotFoundException unseen) {
      // What cannot be read shows no gate.
    }
    return entries;
  }
}
