package io.keystay.kafka.internal.audit;

import static java.util.Comparator.comparingInt;

import io.keystay.kafka.internal.client.RecentRecords;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.IntToDoubleFunction;

/**
 * Which keys sit in which partitions, among the newest committed records of every partition.
 * Reading it joins no group and writes nothing.
 */
public final class TopicSample {
  /** The size of a sample that nobody chose. */
  public static final int DEFAULT_RECORDS = 100_000;

  /** A quiet partition may be the one that a foreign producer writes, so each gives this many. */
  private static final int RECORDS_PER_PARTITION = 100;

  /** Keys may fill half the heap, at their length plus this much for the objects. */
  private static final int KEY_OVERHEAD = 150;

  private record Place(ByteBuffer key, int partition) {}

  private final String topic;
  private final long[] records;
  private final double[] weights;
  private final Map<Place, SampledKey> keys = new HashMap<>();
  private long total;
  private long bytes;

  /** Starts a sample in which each record of a partition stands for its weight in records. */
  TopicSample(String topic, int partitions, IntToDoubleFunction weight) {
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
    try (var recent = new RecentRecords(clientConfig, topic, records, floor)) {
      var sample = new TopicSample(topic, recent.partitions(), recent::weight);
      recent.forEach(sample::add, progress);
      return sample;
    }
  }

  void add(RecentRecords.Entry entry) {
    total++;
    records[entry.partition()]++;
    byte[] key = entry.key();
    if (key != null) {
      var place = new Place(ByteBuffer.wrap(key), entry.partition());
      keys.computeIfAbsent(place, this::sight).add(entry.timestamp());
    }
  }

  private SampledKey sight(Place place) {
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

  /** Returns the keys by partition, then by key. */
  List<SampledKey> keys() {
    List<SampledKey> sorted = new ArrayList<>(keys.values());
    sorted.sort(
        comparingInt((SampledKey s) -> s.partition).thenComparing(s -> s.bytes, Arrays::compare));
    return sorted;
  }
}
