package io.keystay.kafka.gate;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.toSet;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;

/**
 * An assignor that promises all that Kafka's default, the range assignor, does, and also leaves
 * partitions with their consumers when a topic grows or a member comes or goes.
 *
 * <ul>
 *   <li>It is eager, so {@code poll} never returns records in the middle of a rebalance, where a
 *       commit would fail.
 *   <li>The subscribers of a topic get equal shares of it, give or take one partition.
 *   <li>Topics with the same partition count and subscribers are co-partitioned: one member gets
 *       the same partition of each.
 *   <li>As many partitions as those rules allow go to a member in the rack of one of their
 *       replicas.
 * </ul>
 *
 * <p>A {@link GatedConsumer} uses it by default. Any other consumer on the classic protocol names
 * it in {@code partition.assignment.strategy}, ahead of the assignor that its group runs now, so
 * that members can switch one at a time.
 */
public final class KeystayAssignor implements ConsumerPartitionAssignor {
  /** Topics that agree in both are co-partitioned. */
  private record Shape(int partitions, List<String> subscribers) {}

  private Claim own = Claim.NONE;

  /** What this member, as leader, last gave to static members. A restarted one has forgotten. */
  private final Map<String, Claim> byInstance = new HashMap<>();

  /** Kafka calls this. */
  public KeystayAssignor() {}

  @Override
  public String name() {
    return "keystay";
  }

  @Override
  public ByteBuffer subscriptionUserData(Set<String> topics) {
    return own.encode();
  }

  @Override
  public void onAssignment(Assignment assignment, ConsumerGroupMetadata metadata) {
    own = new Claim(metadata.generationId(), assignment.partitions());
  }

  @Override
  public GroupAssignment assign(Cluster cluster, GroupSubscription group) {
    Map<String, Subscription> members = group.groupSubscription();
    Map<TopicPartition, String> owners = previousOwners(members);
    Map<String, List<TopicPartition>> given = new HashMap<>();
    members.keySet().forEach(member -> given.put(member, new ArrayList<>()));
    byShape(cluster, members)
        .forEach((shape, topics) -> assign(shape, topics, cluster, members, owners, given));

    Map<String, Assignment> assignments = new HashMap<>();
    byInstance.clear();
    given.forEach(
        (member, partitions) -> {
          assignments.put(member, new Assignment(partitions));
          instanceOf(members, member)
              .ifPresent(instance -> byInstance.put(instance, new Claim(-1, partitions)));
        });
    return new GroupAssignment(assignments);
  }

  private static void assign(
      Shape shape,
      List<String> topics,
      Cluster cluster,
      Map<String, Subscription> members,
      Map<TopicPartition, String> owners,
      Map<String, List<TopicPartition>> given) {
    List<List<TopicPartition>> slots =
        IntStream.range(0, shape.partitions())
            .mapToObj(p -> topics.stream().map(topic -> new TopicPartition(topic, p)).toList())
            .toList();
    List<BalancedMatching.Member> candidates =
        shape.subscribers().stream()
            .sorted(comparingInt(member -> given.getOrDefault(member, List.of()).size()))
            .map(member -> new BalancedMatching.Member(member, rackOf(members, member)))
            .toList();
    List<String> matched =
        BalancedMatching.of(
            slots.stream()
                .map(
                    slot -> new BalancedMatching.Slot(ownersOf(slot, owners), racks(slot, cluster)))
                .toList(),
            candidates);
    for (int p = 0; p < slots.size(); p++) {
      given.computeIfAbsent(matched.get(p), member -> new ArrayList<>()).addAll(slots.get(p));
    }
  }

  /** Of two claims to a partition, the later one counts: the other member missed a rebalance. */
  private Map<TopicPartition, String> previousOwners(Map<String, Subscription> members) {
    Map<String, Claim> claims = new TreeMap<>();
    members.forEach(
        (member, subscription) ->
            Claim.decode(subscription.userData())
                .filter(claim -> !claim.equals(Claim.NONE))
                .or(() -> subscription.groupInstanceId().map(byInstance::get))
                .ifPresent(claim -> claims.put(member, claim)));
    Map<TopicPartition, String> owners = new HashMap<>();
    claims.entrySet().stream()
        .sorted(comparingInt(claim -> claim.getValue().generation()))
        .forEach(
            claim -> claim.getValue().partitions().forEach(p -> owners.put(p, claim.getKey())));
    return owners;
  }

  /** Subscribers come in the range assignor's order: static members first, by instance id. */
  private static Map<Shape, List<String>> byShape(
      Cluster cluster, Map<String, Subscription> members) {
    Map<String, List<String>> subscribers = new TreeMap<>();
    members.entrySet().stream()
        .sorted(
            comparing(
                    (Map.Entry<String, Subscription> m) -> m.getValue().groupInstanceId().isEmpty())
                .thenComparing(m -> m.getValue().groupInstanceId().orElse(m.getKey())))
        .forEach(
            member -> {
              for (String topic : Set.copyOf(member.getValue().topics())) {
                subscribers.computeIfAbsent(topic, t -> new ArrayList<>()).add(member.getKey());
              }
            });
    Map<Shape, List<String>> shapes = new LinkedHashMap<>();
    subscribers.forEach(
        (topic, readers) -> {
          var shape = new Shape(cluster.partitionsForTopic(topic).size(), readers);
          shapes.computeIfAbsent(shape, s -> new ArrayList<>()).add(topic);
        });
    return shapes;
  }

  private static List<String> ownersOf(List<TopicPartition> slot, Map<TopicPartition, String> all) {
    return slot.stream().map(all::get).filter(Objects::nonNull).distinct().toList();
  }

  /** Returns the racks that have a replica of every one of the partitions. */
  private static Set<String> racks(List<TopicPartition> slot, Cluster cluster) {
    Set<String> common = new HashSet<>(racks(slot.get(0), cluster));
    slot.forEach(partition -> common.retainAll(racks(partition, cluster)));
    return common;
  }

  private static Set<String> racks(TopicPartition partition, Cluster cluster) {
    return Optional.ofNullable(cluster.partition(partition)).stream()
        .flatMap(info -> Arrays.stream(info.replicas()))
        .filter(node -> node != null && node.hasRack())
        .map(Node::rack)
        .collect(toSet());
  }

  private static String rackOf(Map<String, Subscription> members, String member) {
    return Optional.ofNullable(members.get(member)).flatMap(Subscription::rackId).orElse("");
  }

  private static Optional<String> instanceOf(Map<String, Subscription> members, String member) {
    return Optional.ofNullable(members.get(member)).flatMap(Subscription::groupInstanceId);
  }
}
