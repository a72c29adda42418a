package io.keystay.kafka.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.soak.Site.Role;
import io.keystay.testkit.Await;
import io.keystay.testkit.BrokerCluster;
import io.keystay.testkit.JavaProcess;
import io.keystay.testkit.Ledger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Runs a {@link Site} through growths and faults, and checks every record. */
final class Soak implements AutoCloseable {
  private static final List<Role> CLIENTS =
      List.of(
          Role.CONSUMER, Role.CONSUMER, Role.CONSUMER, Role.PRODUCER, Role.TRANSACTIONAL_PRODUCER);
  private static final int CONSUMERS = 3;
  private static final int LONGEST_PAUSE_MS = 4_000;

  private final BrokerCluster cluster;
  private final Site site;
  private final Random random;
  private final Connection kafka;
  private final Journal journal;
  private final Ledger ledger = new Ledger();
  private final List<JavaProcess> clients = new ArrayList<>();
  private JavaProcess growth;
  private int started;
  private int partitions = Site.BASE;

  Soak(BrokerCluster cluster, Site site, long seed) {
    this.cluster = cluster;
    this.site = site;
    this.random = new Random(seed);
    this.kafka = Connection.open(cluster.clientConfig());
    this.journal = new Journal(site.directory());
  }

  int partitions() {
    return kafka.topics().partitionCount(site.topic());
  }

  /** Returns when the producers have stopped, and the group has committed all that they wrote. */
  void run(int growths) {
    cluster.createTopic(site.topic(), partitions);
    CLIENTS.subList(0, CONSUMERS).forEach(role -> clients.add(site.start(role, ++started)));
    await("the group's start", () -> commits() == partitions);
    CLIENTS.stream().skip(CONSUMERS).forEach(role -> clients.add(site.start(role, ++started)));
    for (int i = 0; i < growths; i++) {
      awaitTraffic();
      grow(partitions + 1 + random.nextInt(3));
    }
    awaitTraffic();
    while (clients.size() > CONSUMERS) {
      clients.remove(CONSUMERS).close();
    }
    // A transaction that the kill left open would hide later records until it timed out.
    Blocking.await(kafka.admin().fenceProducers(List.of(site.topic())).all());
    await("the group to catch up", this::caughtUp);
  }

  void check() {
    journal.readInto(ledger);
    log(
        "%,d records acknowledged, %,d missing, %d of %d keys out of order"
            .formatted(
                ledger.acknowledgedCount(),
                ledger.missing().size(),
                ledger.reorderedKeys().size(),
                Site.KEYS.size()));
    assertThat(ledger.reorderedKeys()).as("keys out of order").isEmpty();
    assertThat(ledger.missing()).as("records lost").isEmpty();
  }

  /** A consumer dies just as the partitions come, so that its old ones lag. The rest is chance. */
  private void grow(int count) {
    log("growing from " + partitions + " to " + count);
    partitions = count;
    if (site.keystay()) {
      growth = site.start(Role.GROWTH, count);
      await("the new partitions", () -> partitions() == count);
      killClient(random.nextInt(CONSUMERS));
    } else {
      killClient(random.nextInt(CONSUMERS));
      kafka.topics().growTo(site.topic(), count);
    }
    List<Runnable> faults = new ArrayList<>();
    faults.add(() -> killClient(random.nextInt(CONSUMERS)));
    faults.add(() -> killClient(CONSUMERS + random.nextInt(2)));
    faults.add(this::killGrowth);
    int broker = random.nextInt(BrokerCluster.SIZE);
    faults.add(
        () -> {
          log("killing broker " + broker);
          cluster.kill(broker);
        });
    Collections.shuffle(faults, random);
    for (Runnable fault : faults) {
      Blocking.sleep(Duration.ofMillis(random.nextInt(LONGEST_PAUSE_MS)));
      fault.run();
    }
    // Half of the growths take their cut with a broker down.
    boolean restartFirst = random.nextBoolean();
    if (restartFirst) {
      cluster.restart(broker);
    }
    if (growth != null) {
      assertThat(growth.awaitExit()).as(growth.output()).isZero();
    }
    if (!restartFirst) {
      cluster.restart(broker);
    }
  }

  private void killClient(int index) {
    log("killing a " + CLIENTS.get(index));
    requireAlive(index);
    clients.get(index).close();
    clients.set(index, site.start(CLIENTS.get(index), ++started));
  }

  private void killGrowth() {
    if (growth != null) {
      log("killing the growth");
      growth.close();
      growth = site.start(Role.GROWTH, partitions);
    }
  }

  private void awaitTraffic() {
    long goal = ledger.acknowledgedCount() + 20L * Site.KEYS.size();
    await("traffic", () -> ledger.acknowledgedCount() >= goal);
  }

  private long commits() {
    return kafka.groups().committed(site.topic()).size();
  }

  private boolean caughtUp() {
    var commits = kafka.groups().committed(site.topic());
    return kafka
        .topics()
        .endOffsets(Topics.partitions(site.topic(), partitions))
        .entrySet()
        .stream()
        .allMatch(
            end ->
                commits.containsKey(end.getKey())
                    && commits.get(end.getKey()).offset() >= end.getValue());
  }

  private void await(String what, BooleanSupplier condition) {
    Await.until(
        what,
        () -> {
          IntStream.range(0, clients.size()).forEach(this::requireAlive);
          journal.readInto(ledger);
          Blocking.sleep(Duration.ofMillis(200));
          return Blocking.retrying(condition::getAsBoolean);
        });
  }

  /** Kafka lets a transaction fail when a broker dies, and then its producer is started again. */
  private void requireAlive(int index) {
    JavaProcess client = clients.get(index);
    if (!client.isAlive()) {
      assertThat(CLIENTS.get(index)).as(client.output()).isEqualTo(Role.TRANSACTIONAL_PRODUCER);
      log("restarting a producer whose transaction failed");
      clients.set(index, site.start(CLIENTS.get(index), ++started));
    }
  }

  private void log(String event) {
    System.out.println(site.topic() + ": " + event);
  }

  @Override
  public void close() {
    clients.forEach(JavaProcess::close);
    if (growth != null) {
      growth.close();
    }
    kafka.close();
  }
}
