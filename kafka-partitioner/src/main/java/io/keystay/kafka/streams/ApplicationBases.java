package io.keystay.kafka.streams;

import static io.keystay.kafka.KeystayConfig.BASE_PARTITIONS_CONFIG;

import io.keystay.kafka.Base;
import io.keystay.kafka.Bases;
import io.keystay.kafka.internal.control.Manifest;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.config.ConfigException;

/**
 * Derives the bases of an application's repartition topics. Topics that meet in a store share one
 * base, and the first of these rules that applies gives it:
 *
 * <ol>
 *   <li>the base of an input among them, or of a repartition topic that the setting names in full;
 *   <li>the base in the application's last manifest;
 *   <li>their partition count, if they exist: Kafka's default partitioner wrote them;
 *   <li>new.
 * </ol>
 *
 * @param stated the application's own setting
 * @param counts the partition counts of the sources that exist
 */
record ApplicationBases(
    Survey survey, Bases stated, Map<String, Integer> counts, Optional<Manifest> published) {

  /** Returns the setting with an entry for each repartition topic. */
  Bases derive() {
    Bases all = stated;
    for (Set<String> topics : survey.copartitioned()) {
      Base base =
          given(topics).or(() -> recorded(topics)).or(() -> adopted(topics)).orElse(Base.NEW);
      for (String topic : topics) {
        all = survey.isRepartition(topic) ? all.with(topic, base) : all;
      }
    }
    return all;
  }

  private Optional<Base> given(Set<String> topics) {
    Map<String, Base> bases = new TreeMap<>();
    for (String topic : topics) {
      if (!survey.isRepartition(topic) || stated.named(topic).isPresent()) {
        bases.put(topic, stated.require(topic));
      }
    }
    if (Set.copyOf(bases.values()).size() > 1) {
      throw new ConfigException(
          ("Topics that meet in a store must place keys alike, or a join would miss, but %s gives"
                  + " them different bases: %s. Correct the setting, or put repartition() after"
                  + " all of them but one.")
              .formatted(BASE_PARTITIONS_CONFIG, bases));
    }
    return bases.values().stream().findAny();
  }

  /** An application that was reset onto smaller inputs has outlived its recorded base. */
  private Optional<Base> recorded(Set<String> topics) {
    int largest = Collections.max(counts.isEmpty() ? List.of(0) : counts.values());
    return topics.stream()
        .flatMap(topic -> published.flatMap(manifest -> manifest.source(topic)).stream())
        .map(source -> Base.parse(source.base()))
        .filter(base -> base.partitions() <= largest)
        .findFirst();
  }

  private Optional<Base> adopted(Set<String> topics) {
    return topics.stream()
        .flatMap(topic -> Optional.ofNullable(counts.get(topic)).stream())
        .map(Base::of)
        .findFirst();
  }
}
