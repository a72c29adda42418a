package io.keystay.kafka.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.internal.control.Manifest.Obstacle;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.control.Manifest.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Release 0.1.0 wrote the fixtures. Every later one must read them, so never edit them. */
class StreamsRecordsTest {
  private static final String REPARTITION = "shop-by.user-repartition";
  private static final Manifest MANIFEST =
      new Manifest(
          "shop",
          "read_committed",
          List.of(
              new Source("orders", false, "12", 0, 0),
              new Source(REPARTITION, true, "12", 12, 0),
              new Source("views", false, "new", 0, 0)),
          List.of(
              new Store(
                  "hourly",
                  "shop-hourly-changelog",
                  KeyLayout.WINDOW,
                  List.of("orders", REPARTITION),
                  3_600_000,
                  86_400_000,
                  false),
              new Store(
                  "seen", "shop-seen-changelog", KeyLayout.PLAIN, List.of("views"), 0, 0, true)),
          List.of(new Obstacle("Store 'prices' is versioned.", "Reset the application.")),
          List.of(),
          List.of());

  @Test
  void manifest_ofTheFirstRelease_isReadAndWritten() throws IOException {
    ControlRecord stored = fixture("streams/shop", "manifest-v1.properties");

    assertThat(Manifest.of(stored)).isEqualTo(MANIFEST);
    assertThat(MANIFEST.toControlRecord()).isEqualTo(stored);
  }

  @Test
  void manifest_laterVersion_saysToUpgrade() {
    var later = ControlRecord.of("streams/shop", 2, MANIFEST.toControlRecord().fields());

    assertThatThrownBy(() -> Manifest.of(later)).hasMessageContaining("Upgrade Keystay");
  }

  @Test
  void keyLayout_storedNames_stayKnown() {
    assertThat(KeyLayout.values())
        .extracting(KeyLayout::name)
        .contains("PLAIN", "WINDOWED_KEY", "WINDOW", "SESSION", "OUTER_JOIN", "SUBSCRIPTION");
  }

  @Test
  void applicationRecord_ofTheFirstRelease_isReadAndWritten() throws IOException {
    ControlRecord stored = fixture("streams-growth/shop", "application-record-v1.properties");
    var growth = new ApplicationRecord("shop", Map.of("orders", 12, REPARTITION, 12), 13, false);

    assertThat(ApplicationRecord.of(stored)).isEqualTo(growth);
    assertThat(growth.toControlRecord()).isEqualTo(stored);
  }

  @Test
  void copied_ofTheFirstRelease_isReadAndWritten() throws IOException {
    String id = "3KVvGZo1QvK5nzQpXyDq0w";
    var topic = new TopicDescription("orders", false, List.of(), null, Uuid.fromString(id));
    ControlRecord stored = fixture("resent/orders/shop/" + id, "copied-v1.properties");
    var copied = new CopiedRanges("2", List.of(5L, 7L, 0L), List.of(9L, 7L, 1L));

    assertThat(CopiedRanges.of(stored)).isEqualTo(copied);
    assertThat(copied.asResent("shop", topic)).isEqualTo(stored);
    assertThat(copied.asValues(topic).key()).isEqualTo("moved/orders/" + id + "/3");
  }

  @Test
  void specification_eachExample_isReadAndWrittenBackAsItStands() throws IOException {
    List<ControlRecord> examples =
        Pattern.compile("(?s)```properties\n(.*?)```")
            .matcher(specification())
            .results()
            .map(block -> ControlRecord.decode("", block.group(1).getBytes(UTF_8)))
            .toList();
    var topic = new TopicDescription("orders", false, List.of());

    assertThat(
            List.of(
                Manifest.of(examples.get(0)).toControlRecord(),
                ApplicationRecord.of(examples.get(1)).toControlRecord(),
                CopiedRanges.of(examples.get(2)).asValues(topic)))
        .map(ControlRecord::fields)
        .isEqualTo(examples.stream().map(ControlRecord::fields).toList());
  }

  @ParameterizedTest
  @EnumSource(KeyLayout.class)
  void specification_eachLayoutsRow_isPlacedByTheSameKey(KeyLayout layout) throws IOException {
    var row = Pattern.compile("\\| `" + layout + "` \\|.*\\| `(.*)` \\|").matcher(specification());

    assertThat(row.find()).isTrue();
    assertThat(layout.keyOf(HexFormat.of().parseHex(row.group(1).replace(" ", ""))))
        .containsExactly(0x6b);
  }

  private static String specification() throws IOException {
    String page = Files.readString(Path.of("../docs/control-topic.md"));
    return page.split("## Records of Kafka Streams applications", 2)[1].split("\n## ", 2)[0];
  }

  private static ControlRecord fixture(String key, String name) throws IOException {
    try (InputStream in = StreamsRecordsTest.class.getResourceAsStream(name)) {
      return ControlRecord.decode(key, in.readAllBytes());
    }
  }
}
