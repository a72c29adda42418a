package io.keystay.kafka.internal.audit;

import static java.util.Comparator.comparingInt;

import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.RecentRecords;
import io.keystay.kafka.internal.control.Stamp;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Which keys sit in which partitions, among the newest committed records of every partition. With
 * them comes what the records' stamps and the control topic say. Reading it joins no group and
 * writes nothing.
 */
public final class TopicSample {
  /** The size of a sample that nobody chose. */
  public static final int DEFAULT_RECORDS = 100_000;

  /** A quiet partition may be the one that a foreign producer writes, so each gives this many. */
  private static final int RECORDS_PER_PARTITION = 100;

  /** Keys may fill half the heap, at their length plus this much for the objects. */
  private static final int KEY_OVERHEAD = 150;

  private record Place(ByteBuffer key, int partition, boolean stamped) {}

  private final String topic;
  private final long[] records;
  private final double[] weights;
  private final Map<Place, SampledKey> keys = new HashMap<>();
  private final Set<Stamp> stamps = new LinkedHashSet<>();
  private final RecordedPlacement recorded;
  private Optional<Stamp> windowed = Optional.empty();
  private long stamped;
  private long total;
  private long bytes;

  /** Starts a sample in which each record of a partition stands for its weight in records. */
  TopicSample(
      String topic, int partitions, IntToDoubleFunction weight, RecordedPlacement recorded) {
    this.recorded = recorded;
    this.topic = topic;
    this.records = new long[partitions];
    this.weights = new double[partitions];
    Arrays.setAll(weights, weight);
  }

  /** Samples about {@link #DEFAULT_RECORDS} records. */
  public static TopicSample read(Map<String, ?> clientConfig, String topic) {
    return read(clientConfig, topic, DEFAULT_RECORDS, (done, total) -> {});
  }

  /** Samples about so many records, and tells {@code progress} how many of how many are read. */
  public static TopicSample read(
      Map<String, ?> clientConfig, String topic, long records, BiConsumer<Long, Long> progress) {
    int floor = (int) Math.min(records, RECORDS_PER_PARTITION);
    try (var kafka = Connection.open(clientConfig);
        var recent = new RecentRecords(clientConfig, topic, records, floor)) {
      var recorded = RecordedPlacement.read(kafka, kafka.topics().describe(topic).orElseThrow());
      var sample = new TopicSample(topic, recent.partitions(), recent::weight, recorded);
      recent.forEach(sample::add, progress);
      return sample;
    }
  }

  void add(RecentRecords.Entry entry) {
    total++;
    records[entry.partition()]++;
    byte[] key = entry.key();
    if (key == null) {
      return;
    }
    Stamp stamp = entry.stamp().orElse(null);
    if (stamp != null) {
      stamped++;
      if (stamps.add(stamp) && stamp.windowBytes() > 0) {
        windowed = entry.stamp();
      }
      key = stamp.placingPart(key);
    }
    var place = new Place(ByteBuffer.wrap(key), entry.partition(), stamp != null);
    keys.computeIfAbsent(place, this::newKey).add(entry.timestamp());
  }

  private SampledKey newKey(Place place) {
    byte[] key = place.key().array();
    bytes += key.length + KEY_OVERHEAD;
    if (bytes > Runtime.getRuntime().maxMemory() / 2) {
      throw new IllegalStateException(
          "The keys of %,d records of topic '%s' fill half the heap. Give Java a larger one (-Xmx)."
              .formatted(total, topic));
    }
    return new SampledKey(key, place.partition());
  }

  public String topic() {
    return topic;
  }

  public int partitions() {
    return records.length;
  }

  public RecordedPlacement recorded() {
    return recorded;
  }

  /** Returns the recorded active count, unless keys lie beyond it, and then all the partitions. */
  public int partitionsInUse() {
    return hasKeyFrom(recorded.active()) ? partitions() : Math.min(recorded.active(), partitions());
  }

  /** Returns whether a sampled record with a key lies in this partition or a later one. */
  public boolean hasKeyFrom(int partition) {
    return keys.keySet().stream().anyMatch(place -> place.partition() >= partition);
  }

  /** Returns how many sampled records with a key have a stamp. */
  public long stampedRecords() {
    return stamped;
  }

  /** Returns whether stamps say that keys may spill, so that where they lie proves nothing. */
  public boolean isBounded() {
    return stamps.stream().anyMatch(Stamp::bounded);
  }

  /** Returns the part of a record's key that placed it, which leaves out any window. */
  public byte @Nullable [] placingKey(RecentRecords.Entry entry) {
    byte[] key = entry.key();
    return key == null
        ? null
        : entry.stamp().or(() -> windowed).map(stamp -> stamp.placingPart(key)).orElse(key);
  }

  Set<Stamp> stamps() {
    return stamps;
  }

  /** Returns how many records were sampled, keyless ones included. */
  public long records() {
    return total;
  }

  public long keylessRecords() {
    return total - SampledKey.records(keys.values());
  }

  /** Returns whether the sample holds every record of the topic. */
  public boolean isWholeTopic() {
    return Arrays.stream(weights).allMatch(weight -> weight == 1);
  }

  /** Returns how many records each partition holds, scaled up from the sample. */
  public double[] load() {
    double[] load = new double[records.length];
    Arrays.setAll(load, partition -> records[partition] * weights[partition]);
    return load;
  }

  double weight(int partition) {
    return weights[partition];
  }

  /**
   * Returns the keys by partition, then by key. If stamps say that keys end in a window, then so do
   * those of the records from before the stamps, and it is left off.
   */
  List<SampledKey> keys() {
    Map<SampledKey, SampledKey> merged =
        new TreeMap<>(
            comparingInt((SampledKey k) -> k.partition)
                .thenComparing(k -> k.bytes, Arrays::compare));
    keys.forEach(
        (place, key) -> {
          SampledKey placing =
              place.stamped() || windowed.isEmpty()
                  ? key
                  : key.as(windowed.get().placingPart(key.bytes));
          merged.merge(placing, placing, SampledKey::plus);
        });
    return List.copyOf(merged.values());
  }
}
