package io.keystay.kafka.streams;

import static io.keystay.kafka.KeystayConfig.BASE_PARTITIONS_CONFIG;

import io.keystay.kafka.Base;
import io.keystay.kafka.Bases;
import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.client.RecentRecords;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.placement.Evidence;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;

/**
 * A sample of a store's changelog, to catch a base that would part keys from the state that they
 * already have. The guard cannot, if the producers were given the same wrong base.
 */
final class ChangelogSample {
  private static final int SAMPLE = 2_000;

  private record KeyAt(ByteBuffer key, int partition) {}

  private final Manifest.Store store;
  private final Set<KeyAt> rows = new HashSet<>();

  ChangelogSample(Map<String, ?> clientConfig, Manifest.Store store) {
    this.store = store;
    try (var recent = new RecentRecords(clientConfig, store.changelog(), SAMPLE, 1)) {
      recent.forEach(
          entry -> {
            byte[] key = entry.key() == null ? null : store.layout().keyOf(entry.key());
            if (key != null) {
              rows.add(new KeyAt(ByteBuffer.wrap(key), entry.partition()));
            }
          });
    }
  }

  /** Rows that follow no base pass: the Processor API may key a store by anything. */
  void requireNoOtherBase(Placement stated, Bases setting) {
    if (!Evidence.ofKeysAtHome(rows.size(), stated.partitions()).isEnough() || follow(stated)) {
      return;
    }
    int count = stated.partitions();
    Stream.concat(Stream.of(Base.NEW), IntStream.range(0, count).mapToObj(i -> Base.of(count - i)))
        .filter(base -> follow(Placement.of(base, count)))
        .findFirst()
        .ifPresent(base -> refuse(stated.base(), base, setting));
  }

  private boolean follow(Placement placement) {
    return rows.stream()
        .allMatch(row -> placement.partitionOf(row.key().array()) == row.partition());
  }

  private void refuse(Base stated, Base found, Bases setting) {
    Bases corrected = setting;
    for (String topic : store.sources()) {
      corrected = corrected.with(topic, found);
    }
    throw new ConfigException(
        "The rows of store '%s' follow base %s. With base %s, keys would lose their state. Set %s=%s"
            .formatted(store.name(), found, stated, BASE_PARTITIONS_CONFIG, corrected));
  }
}
