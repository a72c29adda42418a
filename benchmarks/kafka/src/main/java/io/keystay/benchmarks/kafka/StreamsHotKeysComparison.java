package io.keystay.benchmarks.kafka;

import static io.keystay.benchmarks.harness.AggregationRace.WIDTH;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.benchmarks.harness.AggregationRace;
import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.kafka.streams.TwoPhase;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Aggregator;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;

/** The two-phase aggregation for Kafka Streams against a plain {@code groupByKey}. */
public final class StreamsHotKeysComparison implements Comparison {
  @Override
  public String title() {
    return "Kafka Streams: aggregating hot keys";
  }

  @Override
  public void run(Setup setup, Report report) throws Exception {
    report.paragraph(
        """
        An application with 12 threads counts a backlog by key from 12 partitions that Kafka's \
        default partitioner filled, on a broker in the same process. Both keep their table in \
        RocksDB and commit every 100 ms; `groupByKey` needs no repartition topic, and two phases \
        need two. The time runs from resuming the paused application to its last result, and every \
        count is checked.
        """);
    try (Broker broker = Broker.start();
        var plain = new Application(broker, false);
        var twoPhase = new Application(broker, true)) {
      AggregationRace.run(
          setup,
          report,
          "groupByKey",
          plain,
          twoPhase,
          setup.pick(30_000, 6_000),
          setup.pick(300_000, 50_000));
    }
  }

  private static final class Application implements AggregationRace.Counter, AutoCloseable {
    private static final Serde<String> TEXT = Serdes.String();

    private final Broker broker;
    private final String input;
    private final Path stateDirectory = Files.createTempDirectory("keystay-hot-keys");
    private final KafkaStreams streams;
    private final Map<String, Long> counts = new ConcurrentHashMap<>();
    private final LongAdder counted = new LongAdder();

    Application(Broker broker, boolean twoPhase) throws IOException {
      this.broker = broker;
      this.input = broker.createTopic(broker.uniqueName("clicks"), WIDTH);
      var builder = new StreamsBuilder();
      count(builder.stream(input, Consumed.with(TEXT, TEXT)), twoPhase)
          .toStream()
          .foreach(this::record);
      var properties = new Properties();
      properties.putAll(broker.clientConfig());
      properties.put(StreamsConfig.APPLICATION_ID_CONFIG, input + "-count");
      properties.put(StreamsConfig.STATE_DIR_CONFIG, stateDirectory.toString());
      properties.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, WIDTH);
      properties.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 100);
      streams = new KafkaStreams(builder.build(), properties);
      streams.start();
      Await.until("every thread to have its share of the tasks", this::isBalanced);
    }

    @Override
    public Duration drain(List<String> keys) {
      streams.pause();
      Map<String, Long> truth = new HashMap<>();
      try (var producer = broker.producer(Map.of())) {
        for (String key : keys) {
          var unused = producer.send(new ProducerRecord<>(input, key.getBytes(UTF_8), new byte[8]));
          truth.merge(key, 1L, Long::sum);
        }
      }
      long start = System.nanoTime();
      streams.resume();
      Await.until("the backlog to be counted", () -> counted.sum() >= keys.size());
      Duration time = Duration.ofNanos(System.nanoTime() - start);
      if (!counts.equals(truth)) {
        throw new IllegalStateException("The counts are wrong");
      }
      counts.clear();
      counted.reset();
      return time;
    }

    @Override
    public void close() throws IOException {
      streams.close();
      Utils.delete(stateDirectory.toFile());
    }

    private static KTable<String, Long> count(KStream<String, String> clicks, boolean twoPhase) {
      Aggregator<String, String, Long> add = (key, value, count) -> AggregationRace.add(count);
      return twoPhase
          ? TwoPhase.groupByKey(clicks, "counts", TEXT, TEXT)
              .aggregate(() -> 0L, add, (key, a, b) -> AggregationRace.merge(a, b), Serdes.Long())
          : clicks.groupByKey().aggregate(() -> 0L, add, Materialized.with(TEXT, Serdes.Long()));
    }

    private void record(String key, long count) {
      Long before = counts.put(key, count);
      counted.add(count - (before == null ? 0 : before));
    }

    private boolean isBalanced() {
      List<Integer> tasks =
          streams.metadataForLocalThreads().stream()
              .map(thread -> thread.activeTasks().size())
              .distinct()
              .toList();
      return streams.state() == KafkaStreams.State.RUNNING && tasks.size() == 1 && tasks.get(0) > 0;
    }
  }
}
