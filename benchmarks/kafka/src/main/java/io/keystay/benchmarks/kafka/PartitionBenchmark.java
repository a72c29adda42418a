package io.keystay.benchmarks.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.benchmarks.harness.KeyCycle;
import io.keystay.benchmarks.harness.KeyShape;
import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.KeystayPartitioner;
import io.keystay.ring.internal.Hashes;
import io.keystay.testkit.Clusters;
import io.keystay.testkit.KeyStreams;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Partitioner;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.Cluster;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** What one producer does to choose the partition of one keyed record. Threads share a producer. */
@State(Scope.Benchmark)
public class PartitionBenchmark {
  /** The value of {@link #keys} that stands for Zipf 1.2. */
  static final String SKEWED = "zipf";

  /** A {@link KeyShape}, {@link #SKEWED}, or the path of a recorded stream. */
  @Param("ID")
  public String keys;

  @Param("12")
  public int partitions;

  @Param("1")
  public int topics;

  /** Whether to use few enough keys to stay in the CPU's cache, as a key just serialized does. */
  @Param("false")
  public boolean cached;

  private String[] names;
  private Cluster cluster;
  private Partitioner strict;
  private Partitioner adopted;
  private Partitioner bounded;

  /** One thread's place in the stream. */
  @State(Scope.Thread)
  public static class Sender {
    private KeyCycle keys;
    private String[] topics;
    private int next;

    @Setup
    public void load(PartitionBenchmark producer) {
      topics = producer.names;
      byte[][] all = keys(producer.keys);
      keys = new KeyCycle(producer.cached ? KeyShape.cacheful(all) : all);
    }

    String topic() {
      next = next + 1 == topics.length ? 0 : next + 1;
      return topics[next];
    }
  }

  /** The metadata after the topics have gained a partition, for a producer that is warm. */
  @State(Scope.Benchmark)
  public static class Grown {
    private Cluster cluster;

    @Setup
    public void warmUp(PartitionBenchmark producer, Sender sender) {
      cluster = Clusters.of(producer.names[0], producer.partitions + 1);
      IntStream.range(0, 1_000_000).forEach(i -> producer.strict(sender));
    }
  }

  @Setup
  public void configure() {
    names = IntStream.range(0, topics).mapToObj(i -> "orders-" + i).toArray(String[]::new);
    cluster = Clusters.of(List.of(names), partitions, partition -> true);
    strict = partitioner("new", "");
    adopted = partitioner(String.valueOf(partitions - 1), "");
    bounded = partitioner("new", String.join(",", names));
  }

  /** The line that {@code KafkaProducer} runs when it has no partitioner. */
  @Benchmark
  public int stock(Sender sender) {
    return BuiltInPartitioner.partitionForKey(
        sender.keys.next(), cluster.partitionsForTopic(sender.topic()).size());
  }

  /** The floor under a new topic's placement: reading the key and hashing it. */
  @Benchmark
  public long hashAlone(Sender sender) {
    return Hashes.of(sender.keys.next());
  }

  @Benchmark
  public int strict(Sender sender) {
    return strict.partition(sender.topic(), null, sender.keys.next(), null, null, cluster);
  }

  @Benchmark
  public int adopted(Sender sender) {
    return adopted.partition(sender.topic(), null, sender.keys.next(), null, null, cluster);
  }

  @Benchmark
  public int bounded(Sender sender) {
    return bounded.partition(sender.topic(), null, sender.keys.next(), null, null, cluster);
  }

  @Benchmark
  public int afterGrowth(Sender sender, Grown grown) {
    return strict.partition(sender.topic(), null, sender.keys.next(), null, null, grown.cluster);
  }

  private Partitioner partitioner(String base, String boundedTopics) {
    var partitioner = new KeystayPartitioner();
    partitioner.configure(
        Map.of(
            KeystayConfig.BASE_PARTITIONS_CONFIG, base,
            KeystayConfig.BOUNDED_TOPICS_CONFIG, boundedTopics));
    for (String topic : names) {
      partitioner.partition(topic, null, new byte[0], null, null, cluster);
    }
    return partitioner;
  }

  private static byte[][] keys(String source) {
    if (!source.equals(SKEWED) && !source.endsWith(".gz")) {
      return KeyShape.valueOf(source).keys();
    }
    byte[][] keys = new byte[1 << 21][];
    List<String> stream =
        source.equals(SKEWED)
            ? KeyStreams.zipf(1.2, 100_000, keys.length, 1)
            : KeyStreams.read(Path.of(source));
    Arrays.setAll(keys, i -> stream.get(i % stream.size()).getBytes(UTF_8));
    return keys;
  }
}
