package io.keystay.kafka.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.soak.CutoverSite.Checkpoint;
import io.keystay.kafka.soak.CutoverSite.Role;
import io.keystay.testkit.Await;
import io.keystay.testkit.BrokerCluster;
import io.keystay.testkit.JavaProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Runs a {@link CutoverSite} through growths, with a fault at each checkpoint of each. */
final class CutoverSoak implements AutoCloseable {
  enum Victim {
    COMMAND,
    PRODUCER,
    CONSUMER,
    CONTROL_LEADER,
    NOBODY
  }

  private static final List<Role> CLIENTS =
      List.of(
          Role.PLAIN_CONSUMER,
          Role.PLAIN_CONSUMER,
          Role.GATED_CONSUMER,
          Role.GATED_CONSUMER,
          Role.PRODUCER,
          Role.PRODUCER,
          Role.TRANSACTIONAL_PRODUCER);
  private static final int CONSUMERS = 4;
  private static final int RUNS_PER_GROWTH = 12;

  private final BrokerCluster cluster;
  private final CutoverSite site;
  private final Random random;
  private final Connection kafka;
  private final Journal journal;
  private final Map<Role, CausalOrder> groups =
      Map.of(Role.PLAIN_CONSUMER, new CausalOrder(), Role.GATED_CONSUMER, new CausalOrder());
  private final List<JavaProcess> clients = new ArrayList<>();
  private CompletableFuture<?> recovery = CompletableFuture.completedFuture(null);
  private JavaProcess command;
  private int started;
  private int runs;
  private int partitions = CutoverSite.BASE;

  CutoverSoak(BrokerCluster cluster, CutoverSite site, long seed) {
    this.cluster = cluster;
    this.site = site;
    this.random = new Random(seed);
    this.kafka = Connection.open(cluster.clientConfig());
    this.journal = new Journal(site.directory());
    cluster.createTopic(site.topic(), partitions);
    Blocking.retrying(() -> kafka.topics().partitionCount(site.topic()));
    TopicAdoption.of(site.topic()).withBase(Base.of(partitions)).execute(cluster.clientConfig());
    CLIENTS.subList(0, CONSUMERS).forEach(role -> clients.add(start(role)));
    await(
        "the groups' start",
        () ->
            groups.keySet().stream()
                .allMatch(role -> kafka.groups().committed(site.group(role)).size() == partitions));
    CLIENTS.stream().skip(CONSUMERS).forEach(role -> clients.add(start(role)));
  }

  /** Adds a partition, and strikes the victim at every checkpoint on the way. */
  void grow(Victim victim, boolean kill) throws IOException {
    awaitTraffic();
    partitions++;
    log("growing to %d; %s is %s".formatted(partitions, victim, kill ? "killed" : "frozen"));
    // This one misses the whole growth, and wakes with metadata from before it.
    JavaProcess sleeper = victim == Victim.PRODUCER && !kill ? clients.get(CONSUMERS) : null;
    Optional.ofNullable(sleeper).ifPresent(JavaProcess::freeze);
    runs = 0;
    startCommand();
    for (Checkpoint checkpoint : Checkpoint.values()) {
      if (victim != Victim.NOBODY) {
        awaitCommand(checkpoint.name(), () -> Files.exists(site.reached(partitions, checkpoint)));
        strike(victim, kill);
      }
      Files.createFile(site.passed(partitions, checkpoint));
      recovery.join();
    }
    awaitCommand("the end", () -> !command.isAlive() && command.awaitExit() == 0);
    Optional.ofNullable(sleeper).ifPresent(JavaProcess::thaw);
    assertThat(ControlTopic.history(kafka, site.topic()).activeCount(partitions))
        .isEqualTo(partitions);
  }

  /** Stops the producers, and checks what each group got. */
  void check() {
    awaitTraffic();
    while (clients.size() > CONSUMERS) {
      clients.remove(CONSUMERS).close();
    }
    Blocking.await(kafka.admin().fenceProducers(List.of(site.topic())).all());
    try {
      await(
          "every record",
          () ->
              groups.values().stream().allMatch(group -> group.missing() == 0)
                  || groups.values().stream().anyMatch(group -> !group.reorderedKeys().isEmpty()));
    } finally {
      groups.forEach(
          (role, group) ->
              log(
                  "%s: %,d records acknowledged, %,d missing, %d keys out of order"
                      .formatted(
                          role,
                          group.acknowledgedCount(),
                          group.missing(),
                          group.reorderedKeys().size())));
    }
    groups.forEach(
        (role, group) -> assertThat(group.reorderedKeys()).as("keys out of order").isEmpty());
  }

  private void strike(Victim victim, boolean kill) {
    if (victim == Victim.COMMAND) {
      strikeCommand(kill);
    } else if (victim == Victim.CONTROL_LEADER) {
      int node =
          Blocking.retrying(() -> kafka.topics().describe(ControlTopic.NAME).orElseThrow())
              .partitions()
              .get(0)
              .leader()
              .id();
      JavaProcess broker = cluster.process(node);
      if (kill) {
        broker.close();
        recoverLater(() -> cluster.restart(node));
      } else {
        broker.freeze();
        recoverLater(
            () -> {
              broker.thaw();
              cluster.awaitHealthy();
            });
      }
    } else {
      int index =
          victim == Victim.CONSUMER ? random.nextInt(CONSUMERS) : CONSUMERS + 1 + random.nextInt(2);
      JavaProcess client = clients.get(index);
      if (kill) {
        client.close();
        clients.set(index, start(CLIENTS.get(index)));
      } else {
        client.freeze();
        recoverLater(client::thaw);
      }
    }
  }

  /** Nothing helps the producers here: any pause has to end by itself. */
  private void strikeCommand(boolean kill) {
    if (kill) {
      command.close();
    } else {
      command.freeze();
    }
    awaitTraffic();
    if (kill) {
      startCommand();
    } else {
      command.thaw();
    }
  }

  /** A fault may end within a lease, or outlast every time-out. */
  private void recoverLater(Runnable action) {
    long millis = 1_000 + random.nextLong(2 * CutoverSite.DELIVERY_TIMEOUT.toMillis());
    recovery =
        CompletableFuture.runAsync(
            action, CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS));
  }

  /** Runs the command again whenever it fails, as its messages say. */
  private void awaitCommand(String what, BooleanSupplier condition) {
    await(
        what,
        () -> {
          if (!command.isAlive() && command.awaitExit() != 0) {
            log(
                "running the command again, after: "
                    + command
                        .output()
                        .lines()
                        .filter(line -> line.contains("Exception:"))
                        .findFirst()
                        .orElse(""));
            startCommand();
          }
          return condition.getAsBoolean();
        });
  }

  private void startCommand() {
    assertThat(++runs).as("runs of the command").isLessThanOrEqualTo(RUNS_PER_GROWTH);
    command = start(Role.COMMAND);
  }

  private JavaProcess start(Role role) {
    return site.start(role, ++started, partitions);
  }

  private void awaitTraffic() {
    CausalOrder any = groups.get(Role.PLAIN_CONSUMER);
    readJournal();
    long goal = any.acknowledgedCount() + 20L * CutoverSite.KEYS.size();
    await("traffic", () -> any.acknowledgedCount() >= goal);
  }

  private void await(String what, BooleanSupplier condition) {
    Await.until(
        what,
        () -> {
          IntStream.range(0, clients.size()).forEach(this::requireAlive);
          readJournal();
          return Blocking.retrying(condition::getAsBoolean);
        });
  }

  private void readJournal() {
    journal.read(
        (event, entry) -> {
          switch (event) {
            case "began" -> groups.values().forEach(group -> group.began(entry));
            case "acknowledged" -> groups.values().forEach(group -> group.acknowledged(entry));
            default -> groups.get(Role.valueOf(event)).delivered(entry);
          }
        });
  }

  /** Kafka lets a transaction fail when it times out, and then its producer is started again. */
  private void requireAlive(int index) {
    JavaProcess client = clients.get(index);
    if (!client.isAlive()) {
      assertThat(CLIENTS.get(index)).as(client.output()).isEqualTo(Role.TRANSACTIONAL_PRODUCER);
      clients.set(index, start(CLIENTS.get(index)));
    }
  }

  private void log(String event) {
    System.out.printf("%tT %s: %s%n", LocalTime.now(ZoneOffset.UTC), site.topic(), event);
  }

  @Override
  public void close() {
    clients.forEach(JavaProcess::close);
    Optional.ofNullable(command).ifPresent(JavaProcess::close);
    kafka.close();
  }
}
