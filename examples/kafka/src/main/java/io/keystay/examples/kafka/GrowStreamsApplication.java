package io.keystay.examples.kafka;

import io.keystay.kafka.KeystayPartitioner;
import io.keystay.kafka.growth.ApplicationGrowth;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.GrowthPlan;
import io.keystay.kafka.streams.KeystayStreams;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;

/**
 * Counts page views on plain Kafka Streams, adopts Keystay, grows from 12 to 13 partitions, and
 * checks that every count went on from where it was.
 */
public final class GrowStreamsApplication {
  private static final List<String> PAGES =
      IntStream.range(0, 10_000).mapToObj(i -> "/page/" + i).toList();

  private final Broker broker;
  private final Path stateDirectory;
  private final Map<String, Long> counts = new ConcurrentHashMap<>();
  private final AtomicInteger updates = new AtomicInteger();

  private GrowStreamsApplication(Broker broker, Path stateDirectory) {
    this.broker = broker;
    this.stateDirectory = stateDirectory;
  }

  public static void main(String[] args) throws IOException {
    Path stateDirectory = Files.createTempDirectory("keystay-example");
    try (Broker broker = Broker.start()) {
      run(broker, stateDirectory, System.out);
    } finally {
      Utils.delete(stateDirectory.toFile());
    }
  }

  static void run(Broker broker, Path stateDirectory, PrintStream out) {
    new GrowStreamsApplication(broker, stateDirectory).run(out);
  }

  private void run(PrintStream out) {
    Map<String, ?> keystayProducer =
        Map.of(
            "partitioner.class",
            KeystayPartitioner.class,
            "keystay.base.partitions",
            "views:12, *:default");
    broker.createTopic("views", 12);

    countOneViewOfEachPage(Map.of(), new KafkaStreams(topology(), properties()));
    countOneViewOfEachPage(keystayProducer, onKeystay(topology(), properties()));
    grow(broker.clientConfig(), out);
    countOneViewOfEachPage(keystayProducer, onKeystay(topology(), properties()));

    long right = counts.values().stream().filter(count -> count == 3).count();
    out.printf("%,d of %,d pages have all three of their views counted.%n", right, PAGES.size());
  }

  private static KafkaStreams onKeystay(Topology topology, Properties properties) {
    properties.put("keystay.base.partitions", "views:12, *:default");
    KafkaStreams streams = KeystayStreams.create(topology, properties);
    return streams;
  }

  private static void grow(Map<String, Object> clientConfig, PrintStream out) {
    GrowthPlan plan = ApplicationGrowth.of("page-views", 13).plan(clientConfig);
    out.println(plan);
    plan.execute(GrowthListener.NONE);
  }

  private void countOneViewOfEachPage(Map<String, ?> producerSettings, KafkaStreams streams) {
    updates.set(0);
    broker.send("views", producerSettings, PAGES);
    try {
      streams.start();
      Await.until("every view", () -> updates.get() == PAGES.size());
    } finally {
      streams.close(CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
    }
  }

  private Topology topology() {
    var builder = new StreamsBuilder();
    builder.stream("views", Consumed.with(Serdes.String(), Serdes.ByteArray()))
        .groupByKey()
        .count(Materialized.as("counts"))
        .toStream()
        .foreach(
            (page, count) -> {
              counts.put(page, count);
              updates.incrementAndGet();
            });
    return builder.build();
  }

  private Properties properties() {
    var properties = new Properties();
    properties.putAll(broker.clientConfig());
    properties.put("application.id", "page-views");
    properties.put("state.dir", stateDirectory.toString());
    properties.put("commit.interval.ms", 200);
    return properties;
  }
}
