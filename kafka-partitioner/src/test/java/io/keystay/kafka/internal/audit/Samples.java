package io.keystay.kafka.internal.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.client.RecentRecords;
import io.keystay.kafka.internal.control.Stamp;
import java.time.Duration;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.zip.CRC32;

/** Builds the sample of a topic that producers write one after another, an hour apart. */
final class Samples {
  private final TopicSample sample;
  private long now;
  private int records;
  private int lowest;
  private String suffix = "";
  private Optional<Stamp> stamp = Optional.empty();

  Samples(int partitions) {
    this(partitions, 1);
  }

  /** Starts a sample that holds only the newest of every {@code weight} records. */
  Samples(int partitions, double weight) {
    this(partitions, weight, RecordedPlacement.none(partitions, true));
  }

  private Samples(int partitions, double weight, RecordedPlacement recorded) {
    sample = new TopicSample("orders", partitions, partition -> weight, recorded);
  }

  /** Starts the sample of a topic that the control topic knows. */
  static Samples recorded(String base, int active, int partitions) {
    return new Samples(
        partitions,
        1,
        new RecordedPlacement(Optional.of(Base.parse(base)), active, Optional.empty(), true));
  }

  Samples endingKeysWith(String text) {
    suffix = text;
    return this;
  }

  /** From now on, stamps each record. */
  Samples stamp(Stamp next) {
    stamp = Optional.of(next);
    return this;
  }

  static ToIntFunction<byte[]> stock(int partitions) {
    return Placement.stock(partitions)::partitionOf;
  }

  static ToIntFunction<byte[]> keystay(String base, int partitions) {
    return Placement.of(Base.parse(base), partitions)::partitionOf;
  }

  static ToIntFunction<byte[]> crc32(int partitions) {
    return key -> {
      var crc = new CRC32();
      crc.update(key);
      return (int) (crc.getValue() % partitions);
    };
  }

  /** From now on, leaves out the keys that would go to a lower partition. */
  Samples skipPartitionsBelow(int partition) {
    lowest = partition;
    return this;
  }

  /** Adds records with keys that the sample has not seen. */
  Samples write(int count, ToIntFunction<byte[]> partitioner) {
    return writeAfter(Duration.ofHours(1), count, partitioner);
  }

  Samples writeAfter(Duration pause, int count, ToIntFunction<byte[]> partitioner) {
    now += pause.toMillis();
    for (int i = 0; i < count; i++) {
      byte[] key = ("key-" + records++ + suffix).getBytes(UTF_8);
      int partition = partitioner.applyAsInt(key);
      if (partition >= lowest) {
        sample.add(new RecentRecords.Entry(partition, records, now, key, stamp));
      }
    }
    return this;
  }

  TopicAudit audit() {
    return TopicAudit.of(sample);
  }

  PlacementCheck check(String base) {
    return PlacementCheck.of(sample, Placement.of(Base.parse(base), sample.partitionsInUse()));
  }
}
