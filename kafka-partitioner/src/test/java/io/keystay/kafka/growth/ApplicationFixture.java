package io.keystay.kafka.growth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.streams.TestApplication;
import io.keystay.testkit.Broker;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** An application that, unless a test changes it, joins each key's values into one text. */
abstract class ApplicationFixture {
  final Broker broker = Broker.shared();
  final Map<String, String> texts = new ConcurrentHashMap<>();
  @TempDir Path directory;
  TestApplication app;
  String input;

  @BeforeEach
  void createInput() {
    app = new TestApplication(broker.clientConfig(), broker.uniqueName("growing"), directory);
    input = app.input("in", 4);
    app.topology(builder -> concatenate(builder.stream(input), "texts", texts));
  }

  @AfterEach
  void stop() {
    app.close();
  }

  /** Unlike a count, the result also shows the order of the records. */
  static void concatenate(KStream<String, String> stream, String store, Map<String, String> out) {
    stream.groupByKey().reduce(String::concat, Materialized.as(store)).toStream().foreach(out::put);
  }

  /** Returns the rows of a store on one instance, and fails if two partitions have the same key. */
  static Map<String, String> rows(KafkaStreams instance, String store) {
    Map<String, String> rows = new HashMap<>();
    var type = QueryableStoreTypes.<String, String>keyValueStore();
    try (var all = instance.store(StoreQueryParameters.fromNameAndType(store, type)).all()) {
      all.forEachRemaining(row -> assertThat(rows.put(row.key, row.value)).as(row.key).isNull());
    }
    return rows;
  }

  /** Sends each key the value, and lets the application process that. */
  void process(String value) {
    app.send(input, value);
    app.run();
  }

  ApplicationGrowth to(int partitions) {
    return ApplicationGrowth.of(app.id(), partitions);
  }

  GrowthPlan plan(ApplicationGrowth growth) {
    return growth.plan(broker.clientConfig());
  }

  void execute(ApplicationGrowth growth) {
    plan(growth).execute(GrowthListener.NONE);
  }

  /** Asserts that planning fails with these words, and that no topic has grown. */
  void assertRefused(ApplicationGrowth growth, String... words) {
    Map<String, Integer> before = app.partitionCounts();
    assertThatThrownBy(() -> plan(growth))
        .isInstanceOf(GrowthRefusedException.class)
        .hasMessageContainingAll(words);
    assertThat(app.partitionCounts()).isEqualTo(before);
  }

  /** Returns the index of the first step that starts with the words. */
  static int step(GrowthPlan plan, String words) {
    return plan.steps()
        .indexOf(plan.steps().stream().filter(s -> s.startsWith(words)).findFirst().orElseThrow());
  }
}
