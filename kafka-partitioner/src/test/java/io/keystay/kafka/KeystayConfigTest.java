package io.keystay.kafka;

import static io.keystay.kafka.KeystayConfig.BASE_PARTITIONS_CONFIG;
import static io.keystay.kafka.KeystayConfig.BOUNDED_TOPICS_CONFIG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeystayConfigTest {
  @ParameterizedTest
  @CsvSource({"orders, 12", "orders-eu, new", "clicks-us, 6", "clicks-eu-1, 3", "clicks, new"})
  void bases_severalMatch_theMostSpecificWins(String topic, String base) {
    var config = withBases("*:NEW, clicks-eu*:3 ,orders : 12, clicks-*:6");

    assertThat(config.bases().require(topic)).isEqualTo(Base.parse(base));
  }

  @Test
  void bases_asTextListOrNumber_meanTheSame() {
    assertThat(List.of("12", "*:12", List.of("*:12"), 12, Base.of(12)))
        .allSatisfy(value -> assertThat(withBases(value).bases().require("t")).hasToString("12"));
  }

  @Test
  void bases_missing_givesTheLinesToPaste() {
    assertThatExceptionOfType(ConfigException.class)
        .isThrownBy(() -> new KeystayConfig(Map.of()))
        .withMessageContainingAll(
            "keystay.base.partitions=<topic>:new,*:default",
            "keystay.base.partitions=<topic>:<base>,*:default");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '=',
      textBlock =
          """
          keystay.base.partitions = ''
          keystay.base.partitions = 0
          keystay.base.partitions = old
          keystay.base.partitions = orders
          keystay.base.partitions = orders:
          keystay.base.partitions = orders:-3
          keystay.base.partitions = orders:12 clicks:6
          keystay.base.partitions = *-eu:12
          keystay.base.partitions = orders:12, orders:13
          keystay.base.partition = new
          keystay.bounded.topic = clicks
          keystay.bonded.topics = clicks
          keystay.load.factor = 1.5
          Keystay.Bounded.Topics = clicks
          keystay.bounded.topics = *
          keystay.bounded.topics = clicks-*
          keystay.bounded.topics = app-counts-repartition
          keystay.bounded.topics = app-counts-changelog
          keystay.bounded.load.factor = 1
          keystay.bounded.load.factor = NaN
          keystay.bounded.load.factor = Infinity
          keystay.bounded.load.factor = high
          partitioner.ignore.keys = perhaps
          """)
  void anySetting_bad_isNamed(String name, String value) {
    Map<String, Object> settings = new HashMap<>(Map.of(BASE_PARTITIONS_CONFIG, "new"));
    settings.put(name, value);

    assertThatExceptionOfType(ConfigException.class)
        .isThrownBy(() -> new KeystayConfig(settings))
        .withMessageContaining(name);
  }

  @Test
  void boundedTopic_withoutABase_isRefusedAtOnce() {
    var settings = Map.of(BASE_PARTITIONS_CONFIG, "orders:12", BOUNDED_TOPICS_CONFIG, "clicks");

    assertThatExceptionOfType(ConfigException.class)
        .isThrownBy(() -> new KeystayConfig(settings))
        .withMessageContaining("keystay.base.partitions=orders:12,clicks:new");
  }

  @Test
  void configDef_everySetting_isInTheManualWordForWord() throws IOException {
    String page = Files.readString(Path.of("../docs/settings.md"));

    assertThat(KeystayConfig.configDef().configKeys().values())
        .hasSize(3)
        .allSatisfy(key -> assertThat(page).contains("`" + key.name + "`", key.documentation));
  }

  private static KeystayConfig withBases(Object value) {
    return new KeystayConfig(Map.of(BASE_PARTITIONS_CONFIG, value));
  }
}
