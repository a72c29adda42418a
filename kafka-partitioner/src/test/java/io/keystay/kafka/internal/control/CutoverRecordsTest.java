package io.keystay.kafka.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The specification's vectors. Every later release must read the fixtures, so never edit them. */
class CutoverRecordsTest {
  private static final String ID = "3KVvGZo1QvK5nzQpXyDq0w";
  private static final String RUN = "pY7cJ0WxQZ2m4Yb1f8sKgA";
  private static final Path PAGE = Path.of("../docs/control-topic.md");
  private static final Pattern STAMP_ROW =
      Pattern.compile(
          "\\| `(\\w+)` \\| (\\d+) \\| (\\d+) \\| (\\w+) \\| (\\d+) \\| `(\\w{16})` \\|");

  static Stream<Arguments> records() {
    var topic = new TopicRecord("orders", ID, "4", 4);
    var growth = GrowthRecord.hold("orders", ID, "4", 4, 6).byCutover(RUN);
    var cut = growth.withCut(List.of(120L, 0L, 9731L, 77L), List.of("billing"));
    var run = new RunRecord(RUN, "Recording the growth.", Instant.parse("2027-01-01T00:00:00Z"));
    var pause = new PauseRecord(RUN, List.of("orders"), Duration.ofSeconds(1));
    return Stream.of(
        vector("topic", "topic/orders", topic, topic.toControlRecord(), TopicRecord::of),
        vector("cutover", "growth/orders/4", growth, growth.toControlRecord(), GrowthRecord::of),
        vector("switch", "switch/orders/4", cut, cut.toSwitch(true), GrowthRecord::of),
        vector("run", "run/" + RUN, run, run.toControlRecord(), RunRecord::of),
        vector("pause", "pause/" + RUN, pause, pause.toControlRecord(), PauseRecord::of));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("records")
  void record_eachKind_isReadAndWrittenAsSpecified(
      String kind,
      String key,
      Object value,
      ControlRecord written,
      Function<ControlRecord, ?> reader)
      throws IOException {
    String stored = fixture(kind + "-record");

    assertThat(written.key()).isEqualTo(key);
    assertThat(new String(written.encode(), UTF_8)).isEqualTo(stored);
    assertThat(reader.apply(ControlRecord.decode(key, stored.getBytes(UTF_8)))).isEqualTo(value);
  }

  @Test
  void registration_isReadAndWrittenAsSpecified() throws IOException {
    var registration = new Registration("checkout-1", 2, 17, Duration.ofSeconds(135), 204, "");

    assertThat(registration.encode()).isEqualTo(fixture("registration"));
    assertThat(Registration.decode("group", fixture("registration"))).isEqualTo(registration);
  }

  @Test
  void stamp_eachRowOfTheSpecification_isReadAndWrittenForItsTopicAlone() throws IOException {
    assertThat(STAMP_ROW.matcher(Files.readString(PAGE)).results())
        .hasSize(3)
        .allSatisfy(
            row -> {
              var stamp =
                  new Stamp(
                      Integer.parseInt(row.group(2)),
                      Integer.parseInt(row.group(3)),
                      Boolean.parseBoolean(row.group(4)),
                      Integer.parseInt(row.group(5)));
              byte[] bytes = HexFormat.of().parseHex(row.group(6));
              assertThat(stamp.encode(row.group(1))).isEqualTo(bytes);
              assertThat(Stamp.decode(row.group(1), bytes)).contains(stamp);
              assertThat(Stamp.decode("other", bytes)).isEmpty();
            });
  }

  private static Arguments vector(
      String kind,
      String key,
      Object value,
      ControlRecord written,
      Function<ControlRecord, ?> reader) {
    return arguments(kind, key, value, written, reader);
  }

  private static String fixture(String name) throws IOException {
    try (InputStream in = CutoverRecordsTest.class.getResourceAsStream(name + "-v1.properties")) {
      String stored = new String(in.readAllBytes(), UTF_8);
      assertThat(Files.readString(PAGE)).contains(stored);
      return stored;
    }
  }
}
