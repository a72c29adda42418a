package io.keystay.examples.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Worker;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Runs an SQL job that knows nothing of Keystay, on a broker and a cluster of its own. While orders
 * keep coming, its topic grows from 4 to 6 partitions and the job from 4 to 5 TaskManagers.
 */
public final class GrowSqlJob {
  private static final int CUSTOMERS = 500;
  private static final Duration BETWEEN_ROUNDS = Duration.ofMillis(200);

  private static final String ORDERS =
      """
      CREATE TABLE orders (customer STRING, number STRING) WITH (
        'connector' = 'kafka', 'topic' = 'orders', 'properties.bootstrap.servers' = '%s',
        'properties.group.id' = 'histories', 'scan.startup.mode' = 'earliest-offset',
        'scan.topic-partition-discovery.interval' = '1s',
        'key.format' = 'raw', 'key.fields' = 'customer',
        'value.format' = 'raw', 'value.fields-include' = 'EXCEPT_KEY')
      """;
  private static final String HISTORIES =
      """
      CREATE TABLE histories (customer STRING PRIMARY KEY NOT ENFORCED, numbers STRING) WITH (
        'connector' = 'upsert-kafka', 'topic' = 'histories', 'properties.bootstrap.servers' = '%s',
        'key.format' = 'raw', 'value.format' = 'raw', 'value.fields-include' = 'EXCEPT_KEY')
      """;

  /** A history shows any order that is lost, repeated or overtaken. */
  private static final String QUERY =
      "INSERT INTO histories SELECT customer, LISTAGG(number) FROM orders GROUP BY customer";

  record Outcome(long partitionsUsed, long groupsKept, long groupsMoved, long rightHistories) {}

  private final Broker broker;
  private final AtomicInteger rounds = new AtomicInteger();

  private GrowSqlJob(Broker broker) {
    this.broker = broker;
  }

  public static void main(String[] args) throws Exception {
    Outcome outcome = run();
    System.out.printf("  partitions  %d have orders%n", outcome.partitionsUsed());
    System.out.printf(
        "  key groups  %d stayed, %d moved%n", outcome.groupsKept(), outcome.groupsMoved());
    System.out.printf(
        "  results     %d of %d histories are whole and in order%n",
        outcome.rightHistories(), CUSTOMERS);
  }

  static Outcome run() throws Exception {
    try (Broker broker = Broker.start();
        FlinkCluster cluster =
            FlinkCluster.start(4, "state.backend.type=io.keystay.flink.KeystayBackendFactory")) {
      broker.createTopic("orders", 4);
      broker.createTopic("histories", 1);
      TopicAdoption.of("orders").withBase(Base.of(4)).execute(broker.clientConfig());
      return new GrowSqlJob(broker).runOn(cluster);
    }
  }

  private Outcome runOn(FlinkCluster cluster) throws Exception {
    var config = cluster.jobConfig(FlinkCluster.checkpointEvery("1s"));
    config.setString("parallelism.default", "4");
    var env = StreamExecutionEnvironment.getExecutionEnvironment(config);
    var sql = StreamTableEnvironment.create(env);
    sql.executeSql(ORDERS.formatted(broker.bootstrapServers()));
    sql.executeSql(HISTORIES.formatted(broker.bootstrapServers()));
    sql.createStatementSet().addInsertSql(QUERY).attachAsDataStream();

    try (FlinkJob job = cluster.submit(env)) {
      try (Worker shop = Worker.start("shop", this::sendOrders)) {
        awaitCommitted(job);
        System.out.println("Growing the topic from 4 to 6 partitions");
        TopicGrowth.of("orders", 6)
            .waitingFor(Duration.ofSeconds(3))
            .plan(broker.clientConfig())
            .execute(GrowthListener.NONE);

        System.out.println("Growing the job from 4 to 5 TaskManagers");
        cluster.addTaskManagers(1);
        job.rescale(5);
        awaitCommitted(job);
      }
      awaitCommitted(job);
      return new Outcome(
          broker.readAll("orders").stream().map(ConsumerRecord::partition).distinct().count(),
          job.total("keystay.keyGroupsKept"),
          job.total("keystay.keyGroupsGained"),
          rightHistories());
    }
  }

  /** Sends each customer the orders 1, 2, 3 and so on. */
  private void sendOrders(BooleanSupplier running) {
    Map<String, Object> settings = new HashMap<>(Relay.COORDINATED);
    settings.put("metadata.max.age.ms", 1000);
    try (var producer = broker.producer(settings)) {
      while (running.getAsBoolean()) {
        byte[] number = Integer.toString(rounds.incrementAndGet()).getBytes(UTF_8);
        for (int customer = 0; customer < CUSTOMERS; customer++) {
          byte[] key = ("customer-" + customer).getBytes(UTF_8);
          var unused = producer.send(new ProducerRecord<>("orders", key, number));
        }
        LockSupport.parkNanos(BETWEEN_ROUNDS.toNanos());
      }
    }
  }

  /** Waits until a checkpoint has covered all orders so far. */
  private void awaitCommitted(FlinkJob job) {
    long orders = (long) Math.max(1, rounds.get()) * CUSTOMERS;
    job.await("a checkpoint", () -> LiveRescale.committed(broker, "histories") >= orders);
  }

  private long rightHistories() {
    Map<String, String> histories = new HashMap<>();
    for (var update : broker.readAll("histories")) {
      histories.put(new String(update.key(), UTF_8), new String(update.value(), UTF_8));
    }
    String whole =
        IntStream.rangeClosed(1, rounds.get())
            .mapToObj(Integer::toString)
            .collect(Collectors.joining(","));
    return histories.values().stream().filter(whole::equals).count();
  }
}
