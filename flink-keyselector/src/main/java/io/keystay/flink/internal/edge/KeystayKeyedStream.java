package io.keystay.flink.internal.edge;

import io.keystay.flink.internal.compat.GraphInternals;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;

/** A keyed stream whose edges route by {@link OwnerPartitioner}. */
public final class KeystayKeyedStream<T, K> extends KeyedStream<T, K> {
  /** Keys the input by the selector. */
  public KeystayKeyedStream(
      DataStream<T> input, KeySelector<T, K> selector, TypeInformation<K> keyType) {
    super(input, selector, keyType);
    GraphInternals.setPartitioner(this, new OwnerPartitioner<>(selector));
  }

  /** An interval join keys its inputs again by their own selectors, which must not undo Keystay. */
  @Override
  @SuppressWarnings({
    "unchecked",
    "ReferenceEquality"
  }) // The same selector gives the same key type.
  public <R> KeyedStream<T, R> keyBy(KeySelector<T, R> selector) {
    return selector == getKeySelector() ? (KeyedStream<T, R>) this : super.keyBy(selector);
  }
}
