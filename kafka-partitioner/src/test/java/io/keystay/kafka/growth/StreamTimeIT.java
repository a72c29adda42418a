package io.keystay.kafka.growth;

import static io.keystay.kafka.streams.TestApplication.forEachKey;
import static io.keystay.kafka.streams.TestApplication.key;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A new partition has one stream time for keys that come from partitions with several. */
@Execution(CONCURRENT)
class StreamTimeIT extends ApplicationFixture {
  private static final Placement FROM = Placement.of(Base.NEW, 4);
  private static final Placement TO = Placement.of(Base.NEW, 6);

  private final Map<String, Long> counts = new ConcurrentHashMap<>();

  @Test
  void plan_movingKeyAheadOfTheOthers_isRefusedUntilTheyCatchUp() {
    app.topology(
        builder ->
            builder.<String, String>stream(input)
                .groupByKey()
                .windowedBy(TimeWindows.ofSizeWithNoGrace(ofMinutes(1)))
                .count(Materialized.as("minutes"))
                .toStream()
                .foreach((window, count) -> counts.put(window.key(), count)));
    app.send(input, "click");
    app.send(input, ofMinutes(24), Map.of(movingKey(), "early"));
    app.run();

    assertRefused(to(6), "Store 'minutes'", "would expire", "Run the application until");

    app.send(input, ofMinutes(25), forEachKey(i -> "click"));
    app.run();
    execute(to(6));
    app.send(input, ofMinutes(25), forEachKey(i -> "click"));
    app.run();
    assertThat(counts).isEqualTo(forEachKey(i -> 2L));
  }

  /** A processor that expires its rows by stream time would do so early. */
  @Test
  void execute_onePartitionAheadOfTheOthers_doesNotAdvanceTheNewOnes() {
    app.topology(
        builder ->
            builder.<String, String>stream(input)
                .process(
                    () ->
                        new ContextualProcessor<String, String, Void, Void>() {
                          @Override
                          public void process(Record<String, String> record) {
                            long lateness = context().currentStreamTimeMs() - record.timestamp();
                            counts.put(record.key(), lateness);
                          }
                        }));
    app.send(input, "click");
    app.send(input, ofMinutes(24), Map.of(movingKey(), "early"));
    app.run();

    execute(to(6));
    counts.clear();
    app.send(input, ZERO, forEachKey(i -> home(key(i), TO) >= 4 ? "click" : null));
    app.run();

    assertThat(counts.values()).containsOnly(0L);
  }

  private static String movingKey() {
    return forEachKey(i -> "").keySet().stream()
        .filter(key -> home(key, TO) != home(key, FROM))
        .findFirst()
        .orElseThrow();
  }

  private static int home(String key, Placement placement) {
    return placement.partitionOf(key.getBytes(UTF_8));
  }
}
