package io.keystay.examples.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Worker;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Runs {@link CustomerTotalsJob} on a broker and a cluster of its own, gives it a fifth TaskManager
 * while orders keep coming, and checks every total.
 */
public final class LiveRescale {
  private static final int CUSTOMERS = 50_000;
  private static final int PARTITIONS = 6;
  private static final Duration BETWEEN_ORDERS = Duration.ofMillis(1);

  /** What the restore after the rescale kept on local disk, and what it fetched. */
  record Restore(long groupsKept, long groupsMoved, long localBytes, long remoteBytes) {}

  record Outcome(Restore restore, int orders, int updates, long wrongTotals, long misplaced) {}

  private final Broker broker;
  private final Map<String, Long> truth = new ConcurrentHashMap<>();
  private final AtomicInteger sent = new AtomicInteger();

  private LiveRescale(Broker broker) {
    this.broker = broker;
  }

  public static void main(String[] args) throws Exception {
    run();
  }

  static Outcome run() throws Exception {
    try (Broker broker = Broker.start();
        FlinkCluster cluster = FlinkCluster.start(4)) {
      broker.createTopic("orders", PARTITIONS);
      broker.createTopic("totals", PARTITIONS);
      Outcome outcome = new LiveRescale(broker).runOn(cluster);
      print(outcome);
      return outcome;
    }
  }

  private Outcome runOn(FlinkCluster cluster) throws Exception {
    var config = cluster.jobConfig(FlinkCluster.checkpointEvery("1s"));
    config.setString("parallelism.default", "4");
    var env = CustomerTotalsJob.build(config, broker.bootstrapServers(), "orders", "totals");
    try (FlinkJob job = cluster.submit(env)) {
      Restore restore;
      try (Worker shop = Worker.start("shop", this::sendOrders)) {
        awaitCheckpointOf(job, CUSTOMERS);
        System.out.printf("Keeping the totals of %,d customers on 4 TaskManagers%n", CUSTOMERS);

        System.out.println("Adding a fifth while orders keep coming");
        cluster.addTaskManagers(1);
        job.rescale(5);
        restore =
            new Restore(
                job.total("keystay.keyGroupsKept"),
                job.total("keystay.keyGroupsGained"),
                job.total("keystay.bytesReadLocally"),
                job.total("keystay.bytesReadRemotely"));
        awaitCheckpointOf(job, sent.get());
      }
      job.await("the last transaction", () -> broker.readAll("totals").size() >= sent.get());
      return check(restore);
    }
  }

  /** Sends one order for each customer at once, and then a trickle for as long as it may. */
  private void sendOrders(BooleanSupplier running) {
    var random = new Random(1);
    try (var producer = broker.producer(Map.of())) {
      while (running.getAsBoolean()) {
        int order = sent.getAndIncrement();
        String customer = "customer-" + (order < CUSTOMERS ? order : random.nextInt(CUSTOMERS));
        long amount = random.nextLong(1, 100);
        byte[] value = Long.toString(amount).getBytes(UTF_8);
        var unused = producer.send(new ProducerRecord<>("orders", customer.getBytes(UTF_8), value));
        truth.merge(customer, amount, Long::sum);
        LockSupport.parkNanos(order < CUSTOMERS ? 0 : BETWEEN_ORDERS.toNanos());
      }
    }
  }

  /** The source commits its offsets after each checkpoint. */
  private void awaitCheckpointOf(FlinkJob job, int orders) {
    job.await(
        "a checkpoint of " + orders + " orders",
        () -> committed(broker, CustomerTotalsJob.GROUP) >= orders);
  }

  /** Returns how many records a group has committed. */
  static long committed(Broker broker, String group) {
    var offsets = broker.admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata();
    return Broker.join(offsets).values().stream().mapToLong(OffsetAndMetadata::offset).sum();
  }

  private Outcome check(Restore restore) {
    List<ConsumerRecord<byte[], byte[]>> updates = broker.readAll("totals");
    Map<String, Long> totals = new HashMap<>();
    for (var update : updates) {
      totals.put(new String(update.key(), UTF_8), Long.valueOf(new String(update.value(), UTF_8)));
    }
    long wrong =
        truth.entrySet().stream().filter(total -> !totals.entrySet().contains(total)).count();
    Placement placement = Placement.of(Base.NEW, PARTITIONS);
    long misplaced =
        updates.stream().filter(u -> u.partition() != placement.partitionOf(u.key())).count();
    return new Outcome(restore, sent.get(), updates.size(), wrong, misplaced);
  }

  private static void print(Outcome outcome) {
    Restore restore = outcome.restore();
    System.out.printf(
        "  key groups  %,d stayed, %,d moved%n", restore.groupsKept(), restore.groupsMoved());
    System.out.printf(
        "  state       %,d bytes from local disk, %,d from checkpoint storage%n",
        restore.localBytes(), restore.remoteBytes());
    System.out.printf(
        "  results     %,d orders, %,d updates, %,d wrong totals, %,d in the wrong partition%n",
        outcome.orders(), outcome.updates(), outcome.wrongTotals(), outcome.misplaced());
  }
}
