package io.keystay.benchmarks.kafka;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.ConnectWorker;
import io.keystay.testkit.JavaProcess;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Member;
import io.keystay.testkit.PrintingConnector;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Traffic;
import io.keystay.testkit.Worker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** How long records are delayed while a live topic grows, and whether they keep their order. */
public final class GrowthDelayComparison implements Comparison {
  private static final int CONSUMERS = 3;
  private static final List<String> KEYS = Traffic.keys(130);
  private static final Duration STAGGER = Duration.ofSeconds(3);
  private static final Pattern SINK_LINE =
      Pattern.compile("(?m)^after (\\d+) ms got (\\d+) (.*)\\R");

  private enum Method {
    CUTOVER,
    TIMED,
    KAFKA
  }

  private enum Reader {
    GATE,
    PLAIN,
    CONNECT
  }

  private record Arm(String name, Method method, Reader reader, String protocol) {}

  private record Outcome(double longestDelay, double longestAtSwitch, int reordered, int lost) {}

  private static final List<Arm> ARMS =
      List.of(
          new Arm("Cutover, Connect sink", Method.CUTOVER, Reader.CONNECT, "classic"),
          new Arm("Cutover, gated group", Method.CUTOVER, Reader.GATE, "classic"),
          new Arm(
              "Cutover, gated group, consumer protocol", Method.CUTOVER, Reader.GATE, "consumer"),
          new Arm("Cutover, `KafkaConsumer`", Method.CUTOVER, Reader.PLAIN, "classic"),
          new Arm(
              "Cutover, `KafkaConsumer`, consumer protocol",
              Method.CUTOVER,
              Reader.PLAIN,
              "consumer"),
          new Arm("Timed growth, gated group", Method.TIMED, Reader.GATE, "classic"),
          new Arm("Kafka alone, `KafkaConsumer`", Method.KAFKA, Reader.PLAIN, "classic"));

  @Override
  public String title() {
    return "How long a growth delays records";
  }

  @Override
  public void run(Setup setup, Report report) {
    Duration wait = Duration.ofSeconds(setup.pick(20, 8));
    int runs = setup.pick(3, 1);
    report
        .paragraph(
            """
            A topic grows from 12 to 13 partitions while two producers take turns on each of %d \
            keys, ten times a second. A group of %d keeps up on Kafka's 5 s auto-commit, or a \
            Connect worker with one task on its 60 s period. A record's delay runs from before \
            `send()` to its consumer. To shorten the run, the growth waits %d s, and the clients \
            refresh their metadata every 2 s (one producer) or 7 s; all else is on defaults. The \
            timed growth is that of release 0.1.0. Its delay is its wait, 420 s by default, while a \
            cutover's does not depend on the wait. Delays are medians of %d runs, and counts are sums.
            """
                .formatted(KEYS.size(), CONSUMERS, wait.toSeconds(), runs))
        .table(
            "set-up",
            "longest delay of any record, s",
            "from the pause on, s",
            "keys out of order",
            "records lost");
    Map<Arm, Queue<Outcome>> outcomes = new HashMap<>();
    try (Broker broker = Broker.start()) {
      // The trials share the broker, and begin in turn so that their pauses seldom meet.
      List<Worker> running = new ArrayList<>();
      for (Arm arm : ARMS.subList(setup.pick(0, 1), ARMS.size())) {
        for (int run = 0; run < runs; run++) {
          Queue<Outcome> results =
              outcomes.computeIfAbsent(arm, same -> new ConcurrentLinkedQueue<>());
          running.add(
              Worker.start(arm.name, untilClosed -> results.add(new Trial(broker, arm).run(wait))));
          LockSupport.parkNanos(STAGGER.toNanos());
        }
      }
      running.forEach(Worker::close);
    }
    for (Arm arm : ARMS) {
      Queue<Outcome> done = outcomes.get(arm);
      if (done != null) {
        report.row(
            arm.name,
            Measurement.of(done, Outcome::longestDelay),
            arm.method == Method.CUTOVER ? Measurement.of(done, Outcome::longestAtSwitch) : "",
            done.stream().mapToInt(Outcome::reordered).sum(),
            done.stream().mapToInt(Outcome::lost).sum());
      }
    }
  }

  private static final class Trial {
    private final Broker broker;
    private final Arm arm;
    private final String topic;
    private final Ledger ledger = new Ledger();
    private final AtomicLong round = new AtomicLong();
    private final List<Member> members = new ArrayList<>();
    private final Map<Long, Long> longestByRound = new ConcurrentHashMap<>();
    private final Map<Integer, Long> newestByPartition = new ConcurrentHashMap<>();
    private @Nullable JavaProcess sink;
    private int sinkCharactersRead;
    private long roundAtPause;

    Trial(Broker broker, Arm arm) {
      this.broker = broker;
      this.arm = arm;
      this.topic = broker.createTopic(broker.uniqueName("growing"), GrowingTopic.FROM);
    }

    Outcome run(Duration wait) {
      TopicAdoption.of(topic).withBase(Base.of(GrowingTopic.FROM)).execute(broker.clientConfig());
      startReaders();
      var relay =
          new Relay(
              List.of(producer(2_000), producer(7_000)),
              List.of(topic),
              KEYS,
              Duration.ofMillis(100));
      long first;
      try (Worker producers = relay.start(this::acknowledged)) {
        awaitPartitions(GrowingTopic.FROM, 50);
        Await.until("a first commit", this::hasCommitted);
        first = round.get();
        grow(wait);
        awaitPartitions(GrowingTopic.TO, 100);
      } finally {
        LockSupport.parkNanos(Duration.ofSeconds(2).toNanos());
        readSink();
        members.forEach(Member::close);
        Optional.ofNullable(sink).ifPresent(JavaProcess::close);
      }
      return new Outcome(
          longestSince(first),
          longestSince(roundAtPause),
          ledger.reorderedKeys().size(),
          ledger.missing().size());
    }

    private boolean hasCommitted() {
      String group = sink == null ? topic : "connect-" + topic;
      LockSupport.parkNanos(Duration.ofMillis(500).toNanos());
      return !Broker.join(
              broker.admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
          .isEmpty();
    }

    private double longestSince(long firstRound) {
      return longestByRound.entrySet().stream()
              .filter(entry -> entry.getKey() >= firstRound)
              .mapToLong(Map.Entry::getValue)
              .max()
              .orElseThrow()
          / 1e3;
    }

    private void grow(Duration wait) {
      TopicGrowth growth = TopicGrowth.of(topic, GrowingTopic.TO).waitingFor(wait);
      if (arm.method == Method.KAFKA) {
        broker.addPartitions(topic, GrowingTopic.TO);
      } else {
        (arm.method == Method.TIMED ? growth.allowingUncoordinated() : growth)
            .plan(broker.clientConfig())
            .execute(
                new GrowthListener() {
                  @Override
                  public void onProgress(long done, long total, String unit) {
                    roundAtPause =
                        roundAtPause == 0 && unit.equals("producers")
                            ? round.get() - 1
                            : roundAtPause;
                  }
                });
      }
    }

    private Map<String, Object> producer(int metadataAge) {
      Map<String, Object> config = broker.clientConfig();
      config.put("metadata.max.age.ms", metadataAge);
      if (arm.method == Method.CUTOVER) {
        config.putAll(Relay.COORDINATED);
      } else if (arm.method == Method.TIMED) {
        config.putAll(Partitioners.keystay());
        config.put(KeystayConfig.BASE_PARTITIONS_CONFIG, GrowingTopic.FROM);
      }
      return config;
    }

    private void startReaders() {
      if (arm.reader == Reader.CONNECT) {
        try {
          sink =
              ConnectWorker.start(
                  broker,
                  Files.createTempDirectory("keystay-connect"),
                  List.of("consumer.metadata.max.age.ms=7000"),
                  List.of(
                      "name=" + topic,
                      "topics=" + topic,
                      "connector.class=" + PrintingConnector.class.getName()));
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
        return;
      }
      Map<String, Object> config = broker.clientConfig();
      config.putAll(
          Map.of("group.id", topic, "group.protocol", arm.protocol, "metadata.max.age.ms", 7_000));
      var bytes = new ByteArrayDeserializer();
      for (int i = 0; i < CONSUMERS; i++) {
        Consumer<byte[], byte[]> consumer =
            arm.reader == Reader.GATE
                ? new GatedConsumer<>(config, bytes, bytes)
                : new KafkaConsumer<>(config, bytes, bytes);
        members.add(
            Member.start(
                consumer,
                topic,
                r ->
                    delivered(
                        r.partition(),
                        System.currentTimeMillis() - r.timestamp(),
                        Entry.parse(r.value()))));
      }
      Member.awaitBalance(members, GrowingTopic.FROM);
    }

    /** Waits until so many partitions are read, and then for some more rounds. */
    private void awaitPartitions(int count, int rounds) {
      Await.until(
          "records from every partition",
          () -> {
            readSink();
            return newestByPartition.size() == count;
          });
      long goal = round.get() + rounds;
      Await.until("more rounds", () -> round.get() >= goal);
    }

    private void readSink() {
      String output = sink == null ? "" : sink.output();
      for (Matcher line = SINK_LINE.matcher(output);
          line.find(sinkCharactersRead);
          sinkCharactersRead = line.end()) {
        delivered(
            Integer.parseInt(line.group(2)),
            Long.parseLong(line.group(1)),
            Entry.parse(line.group(3)));
      }
    }

    private void acknowledged(Entry entry) {
      ledger.acknowledged(entry);
      round.set(entry.sequence());
    }

    private void delivered(int partition, long delayMillis, Entry entry) {
      ledger.delivered(entry);
      longestByRound.merge(entry.sequence(), delayMillis, Math::max);
      newestByPartition.put(partition, entry.sequence());
    }
  }
}
