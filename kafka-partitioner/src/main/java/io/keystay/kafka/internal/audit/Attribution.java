package io.keystay.kafka.internal.audit;

import static io.keystay.kafka.internal.audit.ClientHash.MURMUR2;
import static java.util.Comparator.comparingDouble;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Shares a sample out among the writers that explain it.
 *
 * <p>Usually one writer at the present partition count fits every key. Otherwise the writer with
 * the most convincing evidence takes the keys that it explains, and the rest are weighed again.
 */
final class Attribution {
  private static final int MAX_WRITERS = 8;
  private static final int WEIGHED_KEYS = 10_000;
  private static final int BASES_PER_ROUND = 3;

  private final int partitions;
  private final @Nullable Base onlyBase;
  private final List<SampledKey> unexplained;
  private final Map<Writer, List<SampledKey>> explained = new LinkedHashMap<>();
  private final Set<Base> likelyBases = new LinkedHashSet<>();
  private final List<Writer> exactFits;

  /** Given a base, Keystay with that base is the first writer, and no other base is tried. */
  private Attribution(List<SampledKey> keys, int partitions, @Nullable Base onlyBase) {
    this.partitions = partitions;
    this.onlyBase = onlyBase;
    this.unexplained = new ArrayList<>(keys);
    this.exactFits = keys.isEmpty() || onlyBase != null ? List.of() : findExactFits();
    exactFits.stream().findFirst().ifPresent(this::attribute);
    if (onlyBase != null) {
      attribute(new Writer.Keystay(onlyBase));
      explained.values().removeIf(List::isEmpty);
    }
    while (!unexplained.isEmpty() && explained.size() < MAX_WRITERS) {
      Optional<Writer> next = mostConvincing().or(this::sameWriterAfterGrowth);
      if (next.isEmpty()) {
        break;
      }
      attribute(next.get());
    }
  }

  /**
   * Attributes a sample, given its keys, and its base if a record or the stamps tell it.
   *
   * <p>A topic may have grown by hand before it was adopted. Keystay with the earlier count as its
   * base then fits both the oldest records and the newest partitions. So if Kafka's default is
   * found on a count past the base, that count is tried as the base instead.
   */
  static Attribution of(TopicSample sample, List<SampledKey> keys, Optional<Base> known) {
    // Until a topic grows past its base, Keystay cannot be told from Kafka's default.
    if (known.isPresent()
        && (sample.isBounded() || known.get().partitions() < sample.partitionsInUse())) {
      return sample.isBounded()
          ? ofBounded(keys, sample.partitionsInUse(), known.get())
          : search(sample, keys, known.get());
    }
    Attribution first = search(sample, keys, null);
    Base base = first.laterBase().orElse(null);
    if (base == null) {
      return first;
    }
    Attribution second = search(sample, keys, base);
    return second.unexplained.size() <= first.unexplained.size()
            || PlacementCheck.follows(sample, base)
        ? second
        : first;
  }

  private static Attribution ofBounded(List<SampledKey> keys, int partitions, Base base) {
    var all = new Attribution(List.of(), partitions, base);
    all.explained.put(new Writer.Keystay(base), keys);
    return all;
  }

  /**
   * What a topic got while it had one partition fits no hash better than luck, and drowns the
   * evidence of later records. So if some keys stay unexplained, the later ones are tried alone.
   */
  private static Attribution search(
      TopicSample sample, List<SampledKey> keys, @Nullable Base onlyBase) {
    int partitions = sample.partitionsInUse();
    var whole = new Attribution(keys, partitions, onlyBase);
    if (whole.unexplained.isEmpty()) {
      return whole;
    }
    var times = new GrowthTimes(sample, keys, partitions);
    Predicate<SampledKey> isEarly = times.withinOnePartition(keys);
    List<SampledKey> early = keys.stream().filter(isEarly).toList();
    if (early.isEmpty()) {
      return whole;
    }
    var later =
        new Attribution(keys.stream().filter(isEarly.negate()).toList(), partitions, onlyBase);
    if (!later.unexplained.isEmpty()) {
      return whole;
    }
    later.unexplained.addAll(early);
    later.attribute(onOnePartition(later.explained.keySet().iterator().next()));
    return later;
  }

  /** Returns each writer's keys, the most convincing writer first. */
  Map<Writer, List<SampledKey>> explained() {
    return explained;
  }

  List<SampledKey> unexplained() {
    return unexplained;
  }

  /** Returns the writers that fit every key at the present count. Few keys can fit several. */
  List<Writer> exactFits() {
    return exactFits;
  }

  /** Returns the last earlier count of Kafka's default, if a base was found below it. */
  private Optional<Base> laterBase() {
    int lowestBase = partitions;
    int lastCount = 0;
    for (Writer writer : explained.keySet()) {
      if (writer instanceof Writer.Keystay keystay) {
        lowestBase = Math.min(lowestBase, keystay.base().partitions());
      } else if (writer instanceof Writer.Modulo modulo
          && modulo.hash() == MURMUR2
          && modulo.partitions() < partitions) {
        lastCount = Math.max(lastCount, modulo.partitions());
      }
    }
    return lastCount > lowestBase ? Optional.of(Base.of(lastCount)) : Optional.empty();
  }

  private List<Writer> findExactFits() {
    List<Writer> fits = new ArrayList<>();
    Arrays.stream(ClientHash.values())
        .filter(hash -> hash.isDistinctOn(partitions))
        .map(hash -> new Writer.Modulo(hash, partitions))
        .filter(this::explainsTheRest)
        .forEach(fits::add);
    // A base shows only in the partitions past it: below, Keystay is Kafka's default.
    int highest = unexplained.get(unexplained.size() - 1).partition;
    Stream.concat(Stream.of(Base.NEW), IntStream.rangeClosed(1, highest).mapToObj(Base::of))
        .map(base -> Placement.of(base, partitions))
        .filter(placement -> unexplained.stream().allMatch(s -> s.isAtHome(placement)))
        .limit(MAX_WRITERS)
        .forEach(placement -> fits.add(new Writer.Keystay(placement.base())));
    return fits;
  }

  private Optional<Writer> mostConvincing() {
    List<SampledKey> keys = thinned();
    List<WriterFit> fits = WriterFit.ofCounts(MURMUR2, partitions, keys);
    noteLikelyBases(fits);
    EnumSet.complementOf(EnumSet.of(MURMUR2))
        .forEach(hash -> fits.addAll(WriterFit.ofCounts(hash, partitions, keys)));
    if (onlyBase == null) {
      keystayPlacements().forEach(p -> fits.add(WriterFit.ofKeystay(p, keys)));
    }
    return fits.stream()
        .filter(WriterFit::isConvincing)
        .max(comparingDouble(WriterFit::surprise))
        .map(WriterFit::writer);
  }

  /** A few records since a growth convince of nothing, but the writer before it may fit them. */
  private Optional<Writer> sameWriterAfterGrowth() {
    List<Writer> successors = new ArrayList<>();
    for (Writer writer : explained.keySet()) {
      if (writer instanceof Writer.Modulo before) {
        if (onlyBase == null && before.hash() == MURMUR2 && before.partitions() < partitions) {
          successors.add(new Writer.Keystay(Base.of(before.partitions())));
        }
        successors.add(new Writer.Modulo(before.hash(), partitions));
      }
    }
    return successors.stream().filter(this::explainsTheRest).findFirst();
  }

  /** Returns what a writer was while the topic had one partition. */
  private static Writer onOnePartition(Writer writer) {
    if (writer instanceof Writer.Modulo modulo) {
      return new Writer.Modulo(modulo.hash(), 1);
    }
    boolean adoptedLater = ((Writer.Keystay) writer).base().partitions() > 1;
    return adoptedLater ? new Writer.Modulo(MURMUR2, 1) : writer;
  }

  /** Below its base Keystay agrees with Kafka's default, so a count that fits suggests a base. */
  private void noteLikelyBases(List<WriterFit> murmur2Counts) {
    murmur2Counts.subList(0, partitions - 1).stream()
        .filter(fit -> fit.surprise() > 0)
        .sorted(comparingDouble(WriterFit::surprise).reversed())
        .limit(BASES_PER_ROUND)
        .forEach(e -> likelyBases.add(Base.of(((Writer.Modulo) e.writer()).partitions())));
  }

  private Stream<Placement> keystayPlacements() {
    return Stream.concat(likelyBases.stream(), Stream.of(Base.NEW, Base.of(1)))
        .distinct()
        .map(base -> Placement.of(base, partitions));
  }

  private void attribute(Writer writer) {
    List<SampledKey> taken = explained.computeIfAbsent(writer, unused -> new ArrayList<>());
    Predicate<SampledKey> explains = explainedBy(writer);
    List<SampledKey> rest = new ArrayList<>();
    unexplained.forEach(key -> (explains.test(key) ? taken : rest).add(key));
    unexplained.clear();
    unexplained.addAll(rest);
    if (writer instanceof Writer.Keystay keystay && !keystay.base().isNew()) {
      var atBase = new Writer.Modulo(MURMUR2, keystay.base().partitions());
      Optional.ofNullable(explained.remove(atBase)).ifPresent(taken::addAll);
    }
  }

  private boolean explainsTheRest(Writer writer) {
    return unexplained.stream().allMatch(explainedBy(writer));
  }

  private Predicate<SampledKey> explainedBy(Writer writer) {
    if (writer instanceof Writer.Modulo modulo) {
      return key -> key.fits(modulo);
    }
    return new PastOrPresentHome(Placement.of(((Writer.Keystay) writer).base(), partitions));
  }

  /** Every count is weighed on every key, and an even part of them tells as much. */
  private List<SampledKey> thinned() {
    int step = unexplained.size() / WEIGHED_KEYS + 1;
    return IntStream.iterate(0, i -> i < unexplained.size(), i -> i + step)
        .mapToObj(unexplained::get)
        .toList();
  }
}
