package io.keystay.flink.internal;

import org.apache.flink.api.common.InvalidProgramException;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;

/** A keyed stream whose edges route by {@link TablePartitioner}. */
public final class KeystayKeyedStream<T, K> extends KeyedStream<T, K> {
  /** Keys the input by the selector. */
  public KeystayKeyedStream(
      DataStream<T> input, KeySelector<T, K> selector, TypeInformation<K> keyType) {
    super(input, selector, keyType);
    // Every constructor that a subclass can reach installs the stock partitioner.
    Hidden.set(
        PartitionTransformation.class,
        "partitioner",
        getTransformation(),
        new TablePartitioner<>(selector));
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

  @Override
  public KeyedStream<T, K> enableAsyncState() {
    throw new InvalidProgramException(Support.NO_ASYNC_STATE);
  }
}
