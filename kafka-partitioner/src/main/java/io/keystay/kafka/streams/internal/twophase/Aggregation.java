package io.keystay.kafka.streams.internal.twophase;

import java.util.Arrays;
import java.util.function.Function;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.errors.StreamsException;
import org.apache.kafka.streams.kstream.Aggregator;
import org.apache.kafka.streams.kstream.Initializer;
import org.apache.kafka.streams.kstream.Merger;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** The user's functions for a {@code TwoPhase}, held to what two phases can do exactly. */
public record Aggregation<K, V, A>(
    String name,
    Initializer<A> initializer,
    Aggregator<? super K, ? super V, A> aggregator,
    Merger<? super K, A> merger,
    Serde<A> serde) {

  /** Returns the name of the repartition that spreads the records. */
  String spreadName() {
    return name + "-keystay-spread";
  }

  /** Returns the name of the repartition that brings the parts to their keys' homes. */
  String mergeName() {
    return name + "-merge";
  }

  String spreadTopic(String application) {
    return application + "-" + spreadName() + "-repartition";
  }

  String mergeTopic(String application) {
    return application + "-" + mergeName() + "-repartition";
  }

  /** Adds a value to a part, or starts one. */
  A add(K key, V value, @Nullable A part) {
    A added = aggregator.apply(key, value, part == null ? initializer.apply() : part);
    if (added == null) {
      throw refusal("its aggregator returned null, and a delete depends on the order of records");
    }
    return added;
  }

  /** Merges a part into its key's total, or makes it the total of a new key. */
  public A merge(K key, A part, @Nullable A total) {
    A merged = total == null ? part : merger.apply(key, total, part);
    if (merged == null) {
      throw refusal("its merger returned null");
    }
    return merged;
  }

  /** Fails on an initial value that would count once for each part, such as 100 for a sum. */
  void checkInitializer(K key, A part, String topic) {
    if (initializer.apply() != null && initialValuesAddUp(key, part, topic)) {
      throw refusal("its initial value is not empty, and would count once for each part");
    }
  }

  /** The first merge may change how an aggregate is stored, so this looks at the second. */
  private boolean initialValuesAddUp(K key, A part, String topic) {
    Headers headers = new Record<>(key, part, 0).headers();
    Function<A, byte[]> bytes = value -> serde.serializer().serialize(topic, headers, value);
    try {
      byte[] original = bytes.apply(part);
      A copy = serde.deserializer().deserialize(topic, headers, original);
      copy = merge(key, initializer.apply(), copy);
      byte[] first = bytes.apply(copy);
      byte[] second = bytes.apply(merge(key, initializer.apply(), copy));
      return Arrays.equals(bytes.apply(initializer.apply()), bytes.apply(initializer.apply()))
          && !Arrays.equals(original, first)
          && !Arrays.equals(first, second);
    } catch (RuntimeException expected) {
      return false; // An initial value need not merge or serialize: no part is one.
    }
  }

  private StreamsException refusal(String why) {
    return new StreamsException(
        "The two-phase aggregation %s cannot be exact: %s. Change that, or use groupByKey."
            .formatted(name, why));
  }
}
