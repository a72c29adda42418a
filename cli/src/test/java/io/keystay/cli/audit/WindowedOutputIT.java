package io.keystay.cli.audit;

import static org.apache.kafka.streams.CloseOptions.GroupMembershipOperation.LEAVE_GROUP;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.keystay.cli.Topics;
import io.keystay.kafka.streams.KeystayStreams;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Traffic;
import java.nio.file.Path;
import java.util.Properties;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.apache.kafka.streams.kstream.internals.TimeWindow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kafka Streams places a windowed result by its key alone, so not by the bytes in the topic. */
class WindowedOutputIT {
  private static final int KEYS = 200;

  private final Broker broker = Broker.shared();
  private final String input = Topics.create(1);
  private final String output = Topics.create(6);
  @TempDir Path state;

  @Test
  void audit_windowedOutput_isAdoptedOnceItIsStampedAsAdvised() {
    Topics.run("adopt", input, "--base 1").output();
    writeWindow(1, KafkaStreams::new);
    assertThat(Topics.run("audit", output, "").output())
        .containsIgnoringWhitespaces("No settings", "start the application with KeystayStreams");

    writeWindow(2, KeystayStreams::create);
    Topics.followAdvice(Topics.run("audit", output, "").output());

    JsonNode plan = Topics.run("plan", output, "--to 7 --json").json();
    assertThat(plan.get("advice").asText()).isEqualTo("The topic is recorded with base 6.");
    assertThat(plan.get("distinctKeys").asInt()).isEqualTo(KEYS);
  }

  private void writeWindow(int number, BiFunction<Topology, Properties, KafkaStreams> create) {
    Topics.send(input, Topics.STOCK, Traffic.keys(KEYS));
    var builder = new StreamsBuilder();
    builder.stream(input, Consumed.with(Serdes.String(), Serdes.ByteArray()))
        .selectKey((key, value) -> new Windowed<>(key, new TimeWindow(number, number + 1)))
        .to(output, Produced.keySerde(WindowedSerdes.timeWindowedSerdeFrom(String.class, 1)));
    var properties = new Properties();
    properties.putAll(broker.clientConfig());
    properties.put("application.id", output);
    properties.put("state.dir", state.toString());
    KafkaStreams streams = create.apply(builder.build(), properties);
    try {
      streams.start();
      Await.until("the results", () -> broker.readAll(output).size() >= number * KEYS);
    } finally {
      streams.close(CloseOptions.groupMembershipOperation(LEAVE_GROUP));
    }
  }
}
