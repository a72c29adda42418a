package io.keystay.kafka.internal.audit;

import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.keystay.kafka.Base;
import io.keystay.kafka.internal.placement.Evidence;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What wrote a sample of a topic, where its keys sit, and whether Keystay can adopt it. */
public final class TopicAudit {
  /** A writer, the sampled records that it explains, and the newest timestamp among them. */
  public record Finding(Writer writer, long records, Instant newest) {}

  /** A key, its share of all the topic's records, and the partitions that hold it. */
  @SuppressWarnings("ArrayRecordComponent") // Kafka's keys are arrays; these are never compared.
  public record Key(byte[] bytes, double share, List<Integer> partitions) {}

  private final TopicSample sample;
  private final List<SampledKey> keys;
  private final Attribution attribution;

  /** The base that the control topic or the stamps tell. */
  private final Optional<Base> known;

  private TopicAudit(TopicSample sample) {
    this.sample = sample;
    this.keys = sample.keys();
    this.known = sample.recorded().base().or(() -> stampedBase(sample));
    this.attribution = Attribution.of(sample, keys, known);
  }

  public static TopicAudit of(TopicSample sample) {
    return new TopicAudit(sample);
  }

  public TopicSample sample() {
    return sample;
  }

  /** Returns the writers that were found. A record that fits two counts for the first. */
  public List<Finding> findings() {
    return attribution.explained().entrySet().stream()
        .map(found -> finding(found.getKey(), found.getValue()))
        .toList();
  }

  /** Returns how many sampled records have a key that no known writer puts where it is. */
  public long unexplained() {
    return SampledKey.records(attribution.unexplained());
  }

  /** Returns other writers that fit as well as the one found, because there are so few keys. */
  public List<Writer> alternatives() {
    if (known.isPresent()) {
      return List.of();
    }
    return attribution.exactFits().isEmpty()
        ? adoptionBase().stream().flatMap(this::neighboursThatFit).toList()
        : attribution.exactFits().stream().skip(1).toList();
  }

  /** Returns every sampled key, the busiest first. */
  public List<Key> keys() {
    double total = Arrays.stream(sample.load()).sum();
    return keys.stream()
        .collect(groupingBy(s -> ByteBuffer.wrap(s.bytes), LinkedHashMap::new, toList()))
        .values()
        .stream()
        .map(places -> key(places, total))
        .sorted(comparingDouble(Key::share).reversed())
        .toList();
  }

  /**
   * Returns the recorded base, or else the one with which Keystay places keys as the topic's
   * producers do now, if there is one. The sample then passes the {@link PlacementCheck} for it.
   */
  public Optional<Base> adoptionBase() {
    if (keys.isEmpty()) {
      return known.or(() -> Optional.of(Base.of(sample.partitions())));
    }
    return known.or(
        () ->
            attribution.explained().keySet().stream()
                .flatMap(this::baseThatMatches)
                .filter(base -> PlacementCheck.follows(sample, base))
                .findFirst());
  }

  /** Returns whether the evidence for the {@link #adoptionBase} leaves no other possible. */
  public boolean isCertain() {
    // Partition 0 proves little, as every key was there if the topic began with one.
    long telling = keys.stream().filter(key -> key.partition > 0).count();
    return known.isPresent()
        || (Evidence.ofKeysAtHome(telling, sample.partitions()).isEnough()
            && alternatives().isEmpty());
  }

  /** Stamps that show Kafka's default on an earlier count do not tell what producers do now. */
  private static Optional<Base> stampedBase(TopicSample sample) {
    return sample.stamps().stream()
        .filter(stamp -> stamp.base() != stamp.partitions() || stamp.base() == sample.partitions())
        .map(stamp -> Base.parse(stamp.baseText()))
        .distinct()
        .filter(base -> PlacementCheck.follows(sample, base))
        .findFirst();
  }

  /** Soon after a growth, few keys tell a base from the next, and older records fit either. */
  private Stream<Writer> neighboursThatFit(Base base) {
    int count = base.partitions();
    // Each key in the first partition past a base has at most an even chance to fit the next one.
    long telling = keys.stream().filter(s -> s.partition == count).count();
    if (base.isNew()
        || count == sample.partitions()
        || Evidence.ofKeysAtHome(telling, 2).isEnough()) {
      return Stream.empty();
    }
    return Stream.of(count - 1, count + 1)
        .filter(other -> other >= 1 && other < sample.partitions())
        .map(Base::of)
        .filter(other -> PlacementCheck.follows(sample, other))
        .map(Writer.Keystay::new);
  }

  private Stream<Base> baseThatMatches(Writer writer) {
    if (writer instanceof Writer.Keystay keystay) {
      return Stream.of(keystay.base());
    }
    return writer.equals(new Writer.Modulo(ClientHash.MURMUR2, sample.partitions()))
        ? Stream.of(Base.of(sample.partitions()))
        : Stream.empty();
  }

  private Key key(List<SampledKey> places, double total) {
    double records = places.stream().mapToDouble(s -> s.records * sample.weight(s.partition)).sum();
    return new Key(
        places.get(0).bytes, records / total, places.stream().map(s -> s.partition).toList());
  }

  private static Finding finding(Writer writer, List<SampledKey> keys) {
    long newest = keys.stream().mapToLong(key -> key.newest).max().orElseThrow();
    return new Finding(writer, SampledKey.records(keys), Instant.ofEpochMilli(newest));
  }
}
