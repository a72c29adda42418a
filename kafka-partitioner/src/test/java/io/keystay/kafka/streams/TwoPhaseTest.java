package io.keystay.kafka.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.Test;

/** What is settled before an application runs. */
class TwoPhaseTest {
  private final StreamsBuilder builder = new StreamsBuilder();
  private final TwoPhase<String, String> views =
      TwoPhase.groupByKey(builder.stream("clicks"), "views", Serdes.String(), Serdes.String());

  /** Running applications have data under these names. */
  @Test
  void count_topicsAndStores_keepTheirNames() {
    views.count();

    assertThat(builder.build().describe().toString())
        .contains(
            "(topic: views-keystay-spread-repartition)",
            "(topic: views-merge-repartition)",
            "(stores: [views])",
            "(stores: [views-keystay-parts])");
  }

  /** Release 0.1.0 gave this number to the next store, and this task id to the table. */
  @Test
  void count_laterStoresWithoutAName_keepTheirNumbers() {
    views.count();
    builder.stream("others").groupByKey().count();

    assertThat(builder.build().describe().toString())
        .contains("KSTREAM-AGGREGATE-STATE-STORE-0000000010")
        .containsPattern("Sub-topology: 2\\s+Source: views-merge-repartition-source");
  }

  @Test
  void aggregate_storeOfTheCallersChoice_backsTheTable() {
    assertThat(countIn(Stores.inMemoryKeyValueStore("mine")).queryableStoreName())
        .isEqualTo("mine");
  }

  @Test
  void aggregate_versionedStore_refused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> countIn(Stores.persistentVersionedKeyValueStore("mine", Duration.ZERO)))
        .withMessageContaining("cannot be exact in a versioned store");
  }

  @Test
  void options_outOfRange_refused() {
    assertThatIllegalArgumentException().isThrownBy(() -> views.maxDelay(Duration.ZERO));
    assertThatIllegalArgumentException().isThrownBy(() -> views.loadFactor(1));
  }

  private KTable<String, Long> countIn(KeyValueBytesStoreSupplier store) {
    return views.aggregate(
        () -> 0L,
        (key, value, count) -> count + 1,
        (key, a, b) -> a + b,
        Serdes.Long(),
        Materialized.as(store));
  }
}
