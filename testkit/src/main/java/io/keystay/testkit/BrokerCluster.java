package io.keystay.testkit;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kafka.Kafka;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;

/**
 * Three Kafka servers on loopback, each a broker and a controller in a process of its own. Every
 * topic has three replicas, so the cluster outlives any one of them. For one thread.
 */
public final class BrokerCluster implements AutoCloseable {
  public static final int SIZE = 3;

  /** Replication as in production, and time-outs that notice a death in seconds. */
  private static final Map<String, String> SETTINGS =
      Map.ofEntries(
          Map.entry("default.replication.factor", "3"),
          Map.entry("min.insync.replicas", "2"),
          Map.entry("offsets.topic.replication.factor", "3"),
          Map.entry("offsets.topic.num.partitions", "3"),
          Map.entry("transaction.state.log.replication.factor", "3"),
          Map.entry("transaction.state.log.min.isr", "2"),
          Map.entry("transaction.state.log.num.partitions", "3"),
          Map.entry("broker.heartbeat.interval.ms", "500"),
          Map.entry("broker.session.timeout.ms", "4000"),
          Map.entry("leader.imbalance.check.interval.seconds", "5"),
          Map.entry("group.consumer.min.session.timeout.ms", "6000"),
          Map.entry("group.consumer.session.timeout.ms", "6000"),
          Map.entry("group.consumer.min.heartbeat.interval.ms", "1000"),
          Map.entry("group.consumer.heartbeat.interval.ms", "1000"));

  private final Path directory;
  private final String clusterId = Uuid.randomUuid().toString();
  private final List<String> brokers = addresses();
  private final List<String> controllers = addresses();
  private final List<JavaProcess> nodes = new ArrayList<>();
  private final Admin admin = Admin.create(clientConfig());

  private BrokerCluster(Path directory) {
    this.directory = directory;
  }

  /** Starts a cluster that keeps its data and logs in the directory, and waits until it is up. */
  public static BrokerCluster start(Path directory) {
    var cluster = new BrokerCluster(directory);
    IntStream.range(0, SIZE).forEach(node -> cluster.nodes.add(cluster.launch(node)));
    cluster.awaitHealthy();
    return cluster;
  }

  public String bootstrapServers() {
    return String.join(",", brokers);
  }

  public Map<String, Object> clientConfig() {
    return Map.of("bootstrap.servers", bootstrapServers());
  }

  public Admin admin() {
    return admin;
  }

  public void createTopic(String topic, int partitions) {
    Broker.join(admin.createTopics(List.of(new NewTopic(topic, partitions, (short) SIZE))).all());
  }

  /** Kills a node, and waits until the others have taken over. */
  public void kill(int node) {
    nodes.get(node).close();
    await("the loss of node " + node, () -> liveBrokers() == SIZE - 1);
  }

  /** Returns a node's process, for a fault that the caller does not wait on. */
  public JavaProcess process(int node) {
    return nodes.get(node);
  }

  /** Starts a killed node on its old data, and waits until all its replicas have caught up. */
  public void restart(int node) {
    nodes.set(node, launch(node));
    awaitHealthy();
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
    nodes.forEach(JavaProcess::close);
  }

  /** Waits until every node is up, and every replica has caught up. */
  public void awaitHealthy() {
    await("a healthy cluster in " + directory, () -> liveBrokers() == SIZE && allInSync());
  }

  private int liveBrokers() {
    return Broker.join(admin.describeCluster().nodes()).size();
  }

  private boolean allInSync() {
    var topics = Broker.join(admin.listTopics(new ListTopicsOptions().listInternal(true)).names());
    return Broker.join(admin.describeTopics(topics).allTopicNames()).values().stream()
        .flatMap(topic -> topic.partitions().stream())
        .allMatch(partition -> partition.isr().size() == partition.replicas().size());
  }

  private static void await(String what, BooleanSupplier condition) {
    Await.until(
        what,
        () -> {
          try {
            return condition.getAsBoolean();
          } catch (RetriableException notYet) {
            return false;
          }
        });
  }

  private JavaProcess launch(int node) {
    var config = new Properties();
    config.putAll(Server.SINGLE_NODE_SETTINGS);
    config.putAll(SETTINGS);
    config.setProperty("node.id", Integer.toString(node));
    config.setProperty("process.roles", "broker,controller");
    config.setProperty(
        "listeners", "PLAINTEXT://" + brokers.get(node) + ",CONTROLLER://" + controllers.get(node));
    config.setProperty("controller.listener.names", "CONTROLLER");
    config.setProperty(
        "controller.quorum.voters",
        IntStream.range(0, SIZE).mapToObj(n -> n + "@" + controllers.get(n)).collect(joining(",")));
    config.setProperty("log.dirs", directory.resolve("node-" + node).toString());
    Path file = directory.resolve("node-" + node + ".properties");
    try (Writer writer = Files.newBufferedWriter(file)) {
      config.store(writer, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Path log = directory.resolve("node-" + node + ".log");
    return JavaProcess.start(log, Node.class, file.toString(), clusterId);
  }

  private static List<String> addresses() {
    return Stream.generate(() -> "127.0.0.1:" + Ports.free()).limit(SIZE).toList();
  }

  /** Formats a node's storage on its first start, and runs Kafka's own main class. */
  static final class Node {
    private Node() {}

    public static void main(String[] arguments) {
      String[] format = {
        "format", "--ignore-formatted", "--config=" + arguments[0], "--cluster-id=" + arguments[1]
      };
      StorageTool.execute(format, System.out);
      Kafka.main(new String[] {arguments[0]});
    }
  }
}
