package io.keystay.kafka.gate;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.GroupSubscription;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.RebalanceProtocol;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class KeystayAssignorTest {
  private static final List<String> TOPICS = List.of("clicks", "views");
  private static final List<Node> BROKERS =
      IntStream.range(0, 4).mapToObj(i -> new Node(i, "localhost", 9092, "rack-" + i)).toList();

  @Test
  void supportedProtocols_always_isEagerAlone() {
    assertThat(new KeystayAssignor().supportedProtocols()).containsExactly(RebalanceProtocol.EAGER);
  }

  @Test
  void assign_newGroup_isTheRangeAssignors() {
    forManyGroups(group -> assertThat(group.rebalance()).isEqualTo(group.byRange()));
  }

  @Test
  void assign_topicsGrowOneAfterTheOther_movesNothing() {
    forManyGroups(
        group -> {
          var before = group.rebalance();
          int added = 1 + group.random.nextInt(20);
          for (String topic : TOPICS) {
            group.addPartitions(topic, added);
            assertThat(group.rebalance()).containsAllEntriesOf(before);
          }
        });
  }

  @Test
  void assign_memberJoins_takesItsQuotaAndNothingElseMoves() {
    forManyGroups(
        group -> {
          var before = group.rebalance();
          Member joined = group.join();
          var after = group.rebalance();

          int quota = before.size() / TOPICS.size() / group.members.size();
          assertThat(before.keySet().stream().filter(p -> !after.get(p).equals(before.get(p))))
              .hasSize(quota * TOPICS.size())
              .allMatch(moved -> after.get(moved).equals(joined.name));
        });
  }

  @Test
  void assign_memberLeaves_movesOnlyItsPartitions() {
    forManyGroups(
        group -> {
          group.join();
          var before = group.rebalance();
          Member left = group.members.remove(group.random.nextInt(group.members.size()));
          before.values().removeIf(left.name::equals);

          assertThat(group.rebalance().entrySet()).containsAll(before.entrySet());
        });
  }

  @Test
  void assign_anyHistory_keepsTheRangeAssignorsPromises() {
    forManyGroups(
        group -> {
          group.withRacks = group.random.nextBoolean();
          for (int step = 0; step < 8; step++) {
            group.changeAtRandom();
            var owners = group.rebalance();

            assertBalancedAndCoPartitioned(group, owners);
            assertThat(group.rebalance()).as("a rebalance with no change").isEqualTo(owners);
          }
        });
  }

  @Test
  void assign_racks_readsWithinThemAtLeastAsOftenAsRange() {
    int[] gained = {0};
    forManyGroups(
        group -> {
          group.withRacks = true;
          for (int step = 0; step < 4; step++) {
            group.join();
            TOPICS.forEach(topic -> group.addPartitions(topic, 2));
            long ours = group.localSlots(group.rebalance());
            long ranges = group.localSlots(group.byRange());

            assertThat(ours).isGreaterThanOrEqualTo(ranges);
            gained[0] += ours > ranges ? 1 : 0;
          }
        });
    assertThat(gained[0]).as("groups in which the racks were hard to match").isPositive();
  }

  @Test
  void assign_staticFollowersRestartDuringARebalance_movesNothing() {
    forManyGroups(
        group -> {
          group.isStatic = true;
          group.rebalance();
          group.join();
          TOPICS.forEach(topic -> group.addPartitions(topic, 3));
          var before = group.rebalance();
          group.members.stream().skip(1).forEach(group::restart);

          assertThat(group.rebalance()).isEqualTo(before);
        });
  }

  @Test
  void assign_wholeStaticGroupRestarts_givesEachInstanceTheSameAgain() {
    forManyGroups(
        group -> {
          group.isStatic = true;
          var before = group.rebalance();
          group.members.forEach(group::restart);

          assertThat(group.rebalance()).isEqualTo(before);
        });
  }

  @Test
  void assign_memberMissedARebalance_itsOldClaimLoses() {
    var group = new Group(1, 2, 4);
    Member away = group.members.get(1);
    group.rebalance();
    group.members.remove(away);
    group.join();
    var before = group.rebalance();
    group.members.add(away);

    var after = group.rebalance();

    assertThat(after.values().stream().filter(away.name::equals)).hasSize(TOPICS.size());
    after.values().removeIf(away.name::equals);
    assertThat(before).containsAllEntriesOf(after);
  }

  @Test
  void assign_topicDoesNotExist_assignsTheOthers() {
    var group = new Group(1, 2, 4);
    group.members.get(0).topics = List.of("clicks", "views", "absent");

    assertThat(group.rebalance()).hasSize(8);
  }

  @Test
  void assign_largestTopicInRacks_isBalanced() {
    var group = new Group(1, 500, 32_768);
    group.withRacks = true;

    assertBalancedAndCoPartitioned(group, group.rebalance());
  }

  @Test
  void claim_storedForm_isFrozen() {
    var claim = new Claim(7, List.of(new TopicPartition("ab", 3), new TopicPartition("ab", 256)));
    byte[] stored = HexFormat.of().parseHex("000000070000000100026162000000020000000300000100");

    assertThat(claim.encode()).isEqualTo(ByteBuffer.wrap(stored));
    assertThat(Claim.decode(ByteBuffer.wrap(Arrays.copyOf(stored, 30)))).contains(claim);
    assertThat(Claim.decode(ByteBuffer.wrap(Arrays.copyOf(stored, 20)))).isEmpty();
  }

  private static void assertBalancedAndCoPartitioned(
      Group group, Map<TopicPartition, String> owners) {
    for (String topic : TOPICS) {
      List<String> readers = group.subscribers(topic);
      List<String> byPartition = ownersIn(topic, owners);
      assertThat(byPartition).hasSize(readers.isEmpty() ? 0 : group.count(topic));
      Map<String, Long> shares = byPartition.stream().collect(groupingBy(name -> name, counting()));
      assertThat(readers).containsAll(shares.keySet());
      var sizes = readers.stream().mapToLong(r -> shares.getOrDefault(r, 0L)).summaryStatistics();
      assertThat(readers.isEmpty() || sizes.getMax() - sizes.getMin() <= 1).isTrue();
    }
    if (group.count("clicks") == group.count("views")
        && group.subscribers("clicks").equals(group.subscribers("views"))) {
      assertThat(ownersIn("clicks", owners)).isEqualTo(ownersIn("views", owners));
    }
  }

  private static List<String> ownersIn(String topic, Map<TopicPartition, String> owners) {
    Map<Integer, String> sorted = new TreeMap<>();
    owners.entrySet().stream()
        .filter(owner -> owner.getKey().topic().equals(topic))
        .forEach(owner -> sorted.put(owner.getKey().partition(), owner.getValue()));
    return List.copyOf(sorted.values());
  }

  private static void forManyGroups(Consumer<Group> check) {
    for (int seed = 0; seed < 200; seed++) {
      var sizes = new Random(~seed);
      try {
        check.accept(new Group(seed, 1 + sizes.nextInt(14), 1 + sizes.nextInt(40)));
      } catch (AssertionError e) {
        throw new AssertionError("With seed " + seed, e);
      }
    }
  }

  private static final class Member {
    String name;
    String id;
    String rack;
    List<String> topics = TOPICS;
    KeystayAssignor assignor;
  }

  /** A group whose first member leads. Owners are given by name, which a restart keeps. */
  private static final class Group {
    final Random random;
    final List<Member> members = new ArrayList<>();
    final Map<String, List<PartitionInfo>> partitions = new HashMap<>();
    boolean withRacks;
    boolean isStatic;
    private int generation;
    private int joins;

    Group(int seed, int size, int partitionCount) {
      random = new Random(seed);
      IntStream.range(0, size).forEach(i -> join());
      TOPICS.forEach(topic -> addPartitions(topic, partitionCount));
    }

    Member join() {
      var member = new Member();
      member.name = "instance-" + joins++;
      member.rack = BROKERS.get(random.nextInt(BROKERS.size())).rack();
      restart(member);
      members.add(member);
      return member;
    }

    void restart(Member member) {
      member.id = Long.toHexString(random.nextLong());
      member.assignor = new KeystayAssignor();
    }

    void addPartitions(String topic, int added) {
      List<PartitionInfo> all = partitions.computeIfAbsent(topic, t -> new ArrayList<>());
      for (int i = 0; i < added; i++) {
        List<Node> brokers = new ArrayList<>(BROKERS);
        Collections.shuffle(brokers, random);
        Node[] replicas = brokers.subList(0, 1 + random.nextInt(3)).toArray(Node[]::new);
        all.add(new PartitionInfo(topic, all.size(), replicas[0], replicas, replicas));
      }
    }

    void changeAtRandom() {
      Member any = members.get(random.nextInt(members.size()));
      String topic = TOPICS.get(random.nextInt(TOPICS.size()));
      switch (random.nextInt(6)) {
        case 0 -> join();
        case 1 -> members.removeIf(member -> member == any && members.size() > 1);
        case 2 -> restart(any);
        case 3 -> any.topics = any.topics.size() == 1 ? TOPICS : List.of(topic);
        case 4 -> addPartitions(topic, 1);
        default -> TOPICS.forEach(each -> addPartitions(each, 3));
      }
    }

    int count(String topic) {
      return partitions.get(topic).size();
    }

    List<String> subscribers(String topic) {
      return members.stream().filter(m -> m.topics.contains(topic)).map(m -> m.name).toList();
    }

    /** Counts the partition numbers whose owner has a replica of every topic in its rack. */
    long localSlots(Map<TopicPartition, String> owners) {
      Map<String, String> racks = new HashMap<>();
      members.forEach(member -> racks.put(member.name, member.rack));
      return IntStream.range(0, count("clicks"))
          .filter(
              p ->
                  TOPICS.stream()
                      .allMatch(
                          topic ->
                              Arrays.stream(partitions.get(topic).get(p).replicas())
                                  .map(Node::rack)
                                  .anyMatch(
                                      racks.get(owners.get(new TopicPartition(topic, p)))::equals)))
          .count();
    }

    Map<TopicPartition, String> byRange() {
      return assign(new RangeAssignor(), false);
    }

    Map<TopicPartition, String> rebalance() {
      generation++;
      return assign(members.get(0).assignor, true);
    }

    @SuppressWarnings("removal") // Only a consumer is meant to make its group's metadata.
    private Map<TopicPartition, String> assign(ConsumerPartitionAssignor leader, boolean tell) {
      Map<String, Subscription> subscriptions = new HashMap<>();
      for (Member member : members) {
        var subscription =
            new Subscription(
                member.topics,
                member.assignor.subscriptionUserData(Set.copyOf(member.topics)),
                List.of(),
                -1,
                Optional.of(member.rack).filter(rack -> withRacks));
        subscription.setGroupInstanceId(Optional.of(member.name).filter(name -> isStatic));
        subscriptions.put(member.id, subscription);
      }
      var all = partitions.values().stream().flatMap(List::stream).toList();
      var cluster = new Cluster("cluster", BROKERS, all, Set.of(), Set.of());
      var result = leader.assign(cluster, new GroupSubscription(subscriptions)).groupAssignment();
      Map<TopicPartition, String> owners = new HashMap<>();
      for (Member member : members) {
        var assignment = result.get(member.id);
        assignment.partitions().forEach(p -> assertThat(owners.put(p, member.name)).isNull());
        if (tell) {
          member.assignor.onAssignment(
              assignment,
              new ConsumerGroupMetadata("group", generation, member.id, Optional.empty()));
        }
      }
      return owners;
    }
  }
}
