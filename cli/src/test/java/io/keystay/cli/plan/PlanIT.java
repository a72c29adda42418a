package io.keystay.cli.plan;

import static io.keystay.cli.Topics.STOCK;
import static io.keystay.cli.Topics.keystay;
import static io.keystay.cli.Topics.send;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import io.keystay.cli.Cli;
import io.keystay.cli.Topics;
import io.keystay.kafka.Placement;
import io.keystay.testkit.Broker;
import io.keystay.testkit.KeyStreams;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlanIT {
  private static final List<String> KEYS = KeyStreams.zipf(1.2, 10_000, 20_000, 1);
  private static final double EXACTLY = 1e-12;

  @ParameterizedTest
  @ValueSource(strings = {"new", "12"})
  void plan_matchesWhatProducersThenDo(String base, @TempDir Path folder) throws IOException {
    Path keys = Files.write(folder.resolve("keys.txt"), KEYS);
    String topic = Topics.create(12);
    JsonNode plan =
        Cli.run(
                "plan",
                "--from=12",
                "--to=13",
                "--base",
                base,
                "--keys",
                keys,
                "--topic",
                topic,
                "--json")
            .json();
    Map<String, String> settings = new HashMap<>();
    plan.get("settings").properties().forEach(s -> settings.put(s.getKey(), s.getValue().asText()));
    Map<String, String> bounded = new HashMap<>(settings);
    plan.get("boundedSettings")
        .properties()
        .forEach(s -> bounded.put(s.getKey(), s.getValue().asText()));

    int[] stockBefore = send(topic, STOCK, KEYS);
    int[] keystayBefore = send(topic, settings, KEYS);
    Broker.shared().addPartitions(topic, 13);

    assertMatches(plan.get("stock"), stockBefore, send(topic, STOCK, KEYS), EXACTLY);
    assertMatches(plan.get("keystay"), keystayBefore, send(topic, settings, KEYS), EXACTLY);
    // Load fades with time, so a producer that stalls spills a little differently.
    assertMatches(plan.get("bounded"), keystayBefore, send(topic, bounded, KEYS), 0.02);
  }

  @Test
  void plan_topic_givesTheFiguresOfItsKeys(@TempDir Path folder) throws IOException {
    String topic = Topics.create(6);
    send(topic, keystay("new"), KEYS);
    send(topic, keystay("new"), Arrays.asList(null, null));
    Path keys = Files.write(folder.resolve("keys.txt"), KEYS);

    JsonNode ofFile =
        Cli.run("plan", "--from=6", "--to=7", "--keys", keys, "--topic", topic, "--json").json();
    JsonNode whole = Topics.run("plan", topic, "--to 7 --json").json();
    JsonNode part = Topics.run("plan", topic, "--to 7 --json --sample 5000").json();

    for (String field :
        List.of("from", "records", "distinctKeys", "hottest", "stock", "keystay", "settings")) {
      assertThat(whole.get(field)).as(field).isEqualTo(ofFile.get(field));
    }
    assertThat(whole.get("keylessRecords").asInt()).isEqualTo(2);
    assertThat(whole.at("/bounded/peakOverMean").asDouble())
        .isCloseTo(ofFile.at("/bounded/peakOverMean").asDouble(), within(0.02));
    assertThat(part.get("records").asInt()).isCloseTo(5_000, within(10));
    assertThat(part.get("estimates")).map(JsonNode::asText).contains("stock.movedKeys");
    assertThat(part.at("/keystay/peakOverMeanBefore").asDouble())
        .isCloseTo(ofFile.at("/keystay/peakOverMeanBefore").asDouble(), within(0.01));
  }

  @Test
  void plan_liveTopicAndBaseForgotten_offersOnlySettingsThatMoveNoKey() {
    String topic = Topics.create(6);
    send(topic, STOCK, KEYS.subList(0, 2_000));

    assertThat(Topics.run("plan", topic, "--to 7").output())
        .startsWith("From 6 to 7 partitions, base 6");
    assertThat(Topics.run("plan", topic, "--to 7 --base new").output())
        .containsIgnoringWhitespaces("does not follow base new", "plan with --base 6")
        .contains("keystay.base.partitions=" + topic + ":6")
        .doesNotContain(":new");
    assertThat(Topics.run("plan", topic, "--to 5").failure()).contains("shrink", "6 to 5");

    send(topic, keystay("new"), KEYS.subList(0, 2_000));
    assertThat(Topics.run("plan", topic, "--to 7").output())
        .containsIgnoringWhitespaces("mix of placements")
        .doesNotContain("keystay.base.partitions");
  }

  @Test
  void plan_fewKeysThatAnEarlierCountWouldExplain_stillMovesNone() {
    String topic = Topics.create(2);
    // Under base new, every key was in partition 0 while the topic had no other.
    List<String> keys =
        KEYS.stream()
            .filter(key -> Placement.stock(2).partitionOf(key.getBytes(UTF_8)) == 0)
            .distinct()
            .limit(7)
            .toList();
    send(topic, STOCK, keys);

    assertThat(Topics.run("plan", topic, "--to 3 --base new").output())
        .contains("keystay.base.partitions=" + topic + ":2");
  }

  private static void assertMatches(JsonNode planned, int[] before, int[] after, double tolerance) {
    int[] moved = IntStream.range(0, KEYS.size()).filter(i -> before[i] != after[i]).toArray();
    long movedKeys = Arrays.stream(moved).mapToObj(KEYS::get).distinct().count();
    double[] load = new double[planned.get("load").size()];
    Arrays.stream(after).forEach(partition -> load[partition] += 1.0 / after.length);

    assertThat(planned.get("movedKeys").asDouble())
        .isCloseTo((double) movedKeys / Set.copyOf(KEYS).size(), within(tolerance));
    assertThat(planned.get("movedRecords").asDouble())
        .isCloseTo((double) moved.length / KEYS.size(), within(tolerance));
    assertThat(planned.get("load").valueStream().mapToDouble(JsonNode::asDouble).toArray())
        .containsExactly(load, within(tolerance));
    assertThat(planned.get("peakOverMean").asDouble())
        .isCloseTo(Arrays.stream(load).max().orElseThrow() * load.length, within(5 * tolerance));
  }
}
