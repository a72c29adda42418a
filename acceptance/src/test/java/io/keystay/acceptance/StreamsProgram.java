package io.keystay.acceptance;

import io.keystay.kafka.Base;
import io.keystay.kafka.streams.KeystayStreams;
import io.keystay.kafka.streams.StreamPartitioners;
import io.keystay.kafka.streams.TwoPhase;
import io.keystay.testkit.Await;
import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyConfig;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers;

/** An application that uses every internal that Keystay does, on whichever Streams it is given. */
public final class StreamsProgram {
  private static final StringSerializer TEXT = new StringSerializer();

  private StreamsProgram() {}

  /**
   * Takes the bootstrap servers, the application's id, a state directory and the group protocol.
   */
  public static void main(String[] arguments) throws InterruptedException {
    String id = arguments[1];
    var properties = new Properties();
    properties.put("bootstrap.servers", arguments[0]);
    properties.put("application.id", id);
    properties.put("state.dir", arguments[2]);
    properties.put("application.server", arguments[0]);
    properties.put("keystay.base.partitions", "new");
    properties.put("processing.guarantee", "exactly_once_v2");
    properties.put("statestore.cache.max.bytes", 0);
    properties.put("default.key.serde", Serdes.StringSerde.class);
    properties.put("default.value.serde", Serdes.StringSerde.class);
    // RocksDB's native library is the one of the newest Streams.
    properties.put("dsl.store.suppliers.class", InMemoryDslStoreSuppliers.class);
    if (arguments[3].equals("streams")) {
      properties.put("group.protocol", "streams");
    }

    KafkaStreams streams = KeystayStreams.create(topology(id, properties), properties);
    streams.start();
    System.out.println("Running on " + KafkaStreams.class.getResource("KafkaStreams.class"));
    Await.until("the tasks", () -> streams.state() == KafkaStreams.State.RUNNING);
    if (arguments[3].equals("classic")) {
      System.out.println(
          "Home of key-1: " + streams.queryMetadataForKey("counts", "key-1", TEXT).partition());
    }
    Thread.currentThread().join();
  }

  private static Topology topology(String id, Properties properties) {
    var builder = new StreamsBuilder(new TopologyConfig(new StreamsConfig(properties)));
    KStream<String, String> clicks = builder.stream("clicks." + id);
    var longs = Produced.with(Serdes.String(), Serdes.Long());
    KTable<String, Long> counts = clicks.groupByKey().count(Materialized.as("counts"));
    counts.toStream().to("counts." + id, longs);
    TwoPhase.groupByKey(clicks, "parts", Serdes.String(), Serdes.String())
        .count()
        .toStream()
        .to("parts." + id, longs);

    Duration century = Duration.ofDays(36_500);
    var windowed = WindowedSerdes.timeWindowedSerdeFrom(String.class, century.toMillis());
    clicks
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeWithNoGrace(century))
        .count()
        .toStream()
        .to("windows." + id, Produced.with(windowed, Serdes.Long()));

    // Every row joins the row of key-1, so an update of that one reaches rows that have moved.
    KTable<String, String> rows = clicks.toTable(Materialized.as("rows"));
    KTable<String, Long> replayed =
        builder.<String, String>stream("history." + id).repartition().groupByKey().count();
    replayed.toStream().to("replayed." + id, longs);
    rows.join(replayed, (String row) -> "key-1", (row, count) -> count)
        .toStream()
        .to("joined." + id, longs);
    var routing = StreamPartitioners.foreignKey(TEXT, Base.NEW, TEXT, Base.NEW);
    rows.join(replayed, (String row) -> "key-1", (row, count) -> count, routing)
        .toStream()
        .to("routed." + id, longs);
    return builder.build(properties);
  }
}
