package io.keystay.kafka;

import static io.keystay.kafka.KeystayConfig.BASE_PARTITIONS_CONFIG;

import io.keystay.kafka.internal.control.ControlRecord;
import io.keystay.kafka.internal.producer.TopicView;
import java.util.Optional;
import org.apache.kafka.common.config.ConfigException;

/** Decides a coordinated producer's base for a topic, from the topic's record and the setting. */
final class RecordedBases {
  private RecordedBases() {}

  /** Returns the base, or throws a {@link ConfigException} where it could only be guessed. */
  static Base resolve(String topic, TopicView view, Optional<Bases> setting) {
    Optional<Base> named = setting.flatMap(bases -> bases.named(topic));
    if (view.recorded().isPresent()) {
      Base recorded = Base.parse(view.recorded().get().base());
      if (named.isPresent() && !named.get().equals(recorded)) {
        throw new ConfigException(
            "%s gives the topic %s the base %s, but it is recorded with base %s. Remove that entry."
                .formatted(BASE_PARTITIONS_CONFIG, topic, named.get(), recorded));
      }
      return recorded;
    }
    Optional<Base> covering = setting.flatMap(bases -> bases.find(topic));
    if (covering.isEmpty() && !view.hasControlTopic()) {
      throw new ConfigException(
          ("Nothing tells the base of the topic %s: this cluster has no topic %s. It may be a"
                  + " mirror, or have lost that topic, and a guess could move nearly every key."
                  + " Record the base with 'keystay adopt'.")
              .formatted(topic, ControlRecord.TOPIC));
    }
    Base base = covering.orElse(Base.DEFAULT);
    if (named.isEmpty()) {
      view.namesake()
          .ifPresent(other -> requireSamePlacement(topic, base, view.partitions(), other));
    }
    return base;
  }

  private static void requireSamePlacement(
      String topic, Base base, int partitions, TopicView.Recorded other) {
    Base effective = base.isDefault() ? Base.of(partitions) : base;
    if (other.activeCount() != partitions || !Base.parse(other.base()).equals(effective)) {
      throw new ConfigException(
          ("The record of the topic %s, with base %s on %d partitions, has another topic id. It is"
                  + " about a deleted topic or a mirrored one, and keys belong elsewhere in each"
                  + " case. Record this topic's base with 'keystay adopt'.")
              .formatted(topic, other.base(), other.activeCount()));
    }
  }
}
