package io.keystay.testkit;

import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntPredicate;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.Uuid;

/**
 * Producer metadata built by hand. Partitions come in no order, as they may from a broker, and each
 * topic has a new id unless one is given.
 */
public final class Clusters {
  private static final Node BROKER = new Node(1, "localhost", 9092);

  private Clusters() {}

  /** Returns metadata in which every partition of the topic has a leader. */
  public static Cluster of(String topic, int partitions) {
    return of(List.of(topic), partitions, partition -> true);
  }

  /** Returns metadata for topics of one size, in which only some partitions have a leader. */
  public static Cluster of(Collection<String> topics, int partitions, IntPredicate hasLeader) {
    return of(
        topics.stream().collect(toMap(t -> t, t -> Uuid.randomUuid())), partitions, hasLeader);
  }

  /** Returns metadata for topics with the given ids. */
  public static Cluster of(Map<String, Uuid> ids, int partitions, IntPredicate hasLeader) {
    Node[] replicas = {BROKER};
    List<PartitionInfo> all = new ArrayList<>();
    for (String topic : ids.keySet()) {
      for (int partition = 0; partition < partitions; partition++) {
        Node leader = hasLeader.test(partition) ? BROKER : null;
        all.add(new PartitionInfo(topic, partition, leader, replicas, replicas));
      }
    }
    Collections.shuffle(all, new Random(partitions));
    return new Cluster("cluster", List.of(BROKER), all, Set.of(), Set.of(), Set.of(), BROKER, ids);
  }
}
