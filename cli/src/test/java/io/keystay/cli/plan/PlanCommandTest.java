package io.keystay.cli.plan;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import io.keystay.cli.Cli;
import io.keystay.testkit.KeyStreams;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlanCommandTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"12, 13, new", "12, 24, 12", "10, 16, 7", "1, 2, new", "6, 6, 6"})
  void plan_noKeys_predictsWhatManyEvenKeysDo(int from, int to, String base) throws IOException {
    Path keys = write(IntStream.range(0, 40_000).mapToObj(i -> "key-" + i).toList());

    JsonNode uniform = Cli.run("plan", "--from", from, "--to", to, "--base", base, "--json").json();
    JsonNode tried =
        Cli.run("plan", "--from", from, "--to", to, "--base", base, "--json", "--keys", keys)
            .json();

    assertThat(uniform.at("/keystay/movedKeys").asDouble())
        .isCloseTo(1 - (double) from / to, within(0.002));
    assertThat(uniform.at("/keystay/peakOverMean").asDouble()).isBetween(0.999, 1.004);
    for (String placement : List.of("/stock", "/keystay", "/bounded")) {
      assertThat(uniform.at(placement + "/movedKeys").asDouble())
          .isCloseTo(tried.at(placement + "/movedKeys").asDouble(), within(0.01));
    }
  }

  @Test
  void plan_fewKeys_marksOnlyBoundedLoadAsEstimated() throws IOException {
    JsonNode plan = plan(write(List.of("b", "c", "a", "c")), "--json").json();

    assertThat(plan.get("records").asLong()).isEqualTo(4);
    assertThat(plan.get("distinctKeys").asLong()).isEqualTo(3);
    assertThat(plan.get("hottest").findValuesAsText("key")).containsExactly("c", "a", "b");
    assertThat(plan.get("hottest").findValuesAsText("share"))
        .containsExactly("0.5", "0.25", "0.25");
    assertThat(plan.get("estimates"))
        .isNotEmpty()
        .allMatch(path -> path.asText().startsWith("bounded."));
  }

  @Test
  void plan_moreKeysThanTheSketchCounts_findsTheHottestAndSaysItEstimates() throws IOException {
    List<String> keys = new ArrayList<>(KeyStreams.zipf(1, 5_000, 30_000, 1));
    keys.addAll(KeyStreams.uniform(200_000, 150_000, 2));
    keys.addAll(KeyStreams.zipf(1, 5_000, 30_000, 3));
    Map<String, Long> counts = keys.stream().collect(groupingBy(identity(), counting()));
    long tenth = counts.values().stream().sorted((a, b) -> Long.compare(b, a)).toList().get(9);

    JsonNode plan = plan(write(keys), "--json").json();

    assertThat(plan.get("distinctKeys").asInt()).isEqualTo(counts.size());
    assertThat(plan.get("estimates")).map(JsonNode::asText).contains("hottest.share");
    assertThat(plan.get("hottest")).hasSize(10);
    for (JsonNode hot : plan.get("hottest")) {
      long records = counts.get(hot.get("key").asText());
      assertThat(records).isGreaterThanOrEqualTo(tenth);
      assertThat(hot.get("share").asDouble())
          .isCloseTo((double) records / keys.size(), within(0.000_06));
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 1_000_000})
  void plan_tableOfCounts_givesTheFiguresOfItsRecords(long scale) throws IOException {
    List<String> keys = KeyStreams.zipf(1.2, 2_000, 100_000, 1);
    JsonNode records = plan(write(keys), "--json").json();
    List<String> rows = new ArrayList<>(List.of("key,count"));
    keys.stream()
        .collect(groupingBy(identity(), counting()))
        .forEach((key, count) -> rows.add(key + "," + count * scale));

    JsonNode counts = plan(write(rows), "--column=key", "--weight=count", "--json").json();

    assertThat(counts.get("records").asLong()).isEqualTo(keys.size() * scale);
    for (String field : List.of("distinctKeys", "hottest", "stock", "keystay")) {
      assertThat(counts.get(field)).as(field).isEqualTo(records.get(field));
    }
    for (String figure : List.of("/bounded/peakOverMean", "/bounded/movedRecords")) {
      assertThat(counts.at(figure).asDouble())
          .isCloseTo(records.at(figure).asDouble(), within(0.03));
    }
  }

  @Test
  void plan_text_endsWithSettingsToPaste() throws IOException {
    assertThat(plan(write(List.of("a")), "--base", 12, "--topic", "orders").output())
        .contains(
            "partitioner.class=io.keystay.kafka.KeystayPartitioner\n",
            "keystay adopt --bootstrap-server HOST:PORT --topic orders --base 12\n",
            "keystay.base.partitions=orders:12,*:default",
            "keystay.bounded.topics=orders\n");
  }

  @Test
  void plan_oddKeys_stayText() throws IOException {
    String odd =
        "\u001b[2Jx\n<script>alert(1)</script>\n{{ring}}$1\n\u00ff\u0001\n0xff01\n\u00c2\u009b";
    Path keys = Files.writeString(folder.resolve("<b>\u001b.txt"), odd, ISO_8859_1);
    Path page = folder.resolve("plan.html");

    String text = plan(keys, "--whole-lines", "--html", page).output();
    Cli json = plan(keys, "--whole-lines", "--json");

    assertThat(text)
        .contains("\"\\u{1b}[2Jx\"", "  0xff01\n", "  \"0xff01\"\n", "\"\\u{9b}\"")
        .doesNotContain("\u001b", "\u009b");
    assertThat(Files.readString(page))
        .contains("&lt;script&gt;alert(1)&lt;/script&gt;", "{{ring}}$1", "&lt;b&gt;\\u{1b}.txt")
        .doesNotContain("<script", "\u001b");
    assertThat(json.out()).matches("[ -~\\s]*");
    assertThat(json.json().get("hottest").findValuesAsText("key")).contains("\u001b[2Jx", "0xff01");
    assertThat(json.json().get("hottest").findValues("binary")).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"2, 3, 3, 60", "499, 500, 500, 1", "5, 5, 5, 0", "1, 2048, 512, 179"})
  void plan_html_drawsRingAndLoadInAnyLocale(int from, int to, int bars, int movedArcs)
      throws IOException {
    Path page = folder.resolve("plan.html");
    Locale original = Locale.getDefault();
    try {
      Locale.setDefault(Locale.GERMANY);
      Cli.run("plan", "--from", from, "--to", to, "--html", page).output();
    } finally {
      Locale.setDefault(original);
    }

    String html = Files.readString(page);
    assertThat(count(html, "<rect ")).isEqualTo(3L * bars);
    assertThat(count(html, "<title>Moves to partition")).isEqualTo(movedArcs);
    assertThat(html)
        .doesNotContain("{{", "NaN", "src=", "href=", "url(", "@import")
        .doesNotContainPattern(" (x|y|d|height|transform|style)=\"[^\"]*\\d,\\d");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --from 13 --to 12                                     | cannot shrink
          --from 0 --to 12                                      | from 1 to 32768
          --from 12 --to 99999999999                            | from 1 to 32768
          --to 13                                               | --from
          --from 12 --to 13 --base 13                           | adopted at 13
          --from 12 --to 13 --base old                          | neither a partition count
          --from 12 --to 13 --base default                      | Every plan shows
          --from 12 --to 13 --load-factor 1                     | above 1
          --from 12 --to 13 --column id                         | --keys
          --from 12 --to 13 --keys k --weight n                 | --weight needs --column
          --from 12 --to 13 --keys absent.txt                   | absent.txt: no such file
          --from 12 --to 13 --html absent/plan.html             | folder does not exist
          --from 12 --to 13 --topic orders                      | --bootstrap-server
          --from 12 --to 13 --topic a,*                         | no topic name
          --from 12 --to 13 --bootstrap-server broker           | --topic
          --from 12 --to 13 --bootstrap-server broker --topic t | HOST:PORT
          --from 12 --to 13 --bootstrap-server broker --keys k  | not from both
          """)
  void plan_wrongCommandLine_failsInOneLine(String options, String cause) {
    assertThat(Cli.run((Object[]) ("plan " + options).split(" ")).failure()).contains(cause);
  }

  @Test
  void plan_pageOverTheKeys_isRefused() throws IOException {
    Path keys = write(List.of("a"));

    assertThat(plan(keys, "--html", keys).failure()).contains("overwrite");
    assertThat(keys).hasContent("a");
  }

  @Test
  void plan_emptyFile_fails() throws IOException {
    assertThat(plan(write(List.of())).failure()).contains("no keys");
  }

  private Path write(List<String> keys) throws IOException {
    return Files.write(folder.resolve("keys.txt"), keys);
  }

  private static Cli plan(Path keys, Object... options) {
    List<Object> args = new ArrayList<>(List.of("plan", "--from", 12, "--to", 13, "--keys", keys));
    args.addAll(List.of(options));
    return Cli.run(args.toArray());
  }

  private static long count(String text, String part) {
    return Pattern.compile(part, Pattern.LITERAL).matcher(text).results().count();
  }
}
