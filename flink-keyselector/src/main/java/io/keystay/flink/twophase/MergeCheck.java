package io.keystay.flink.twophase;

import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.util.InstantiationUtil;

/**
 * Catches the two kinds of function that work under {@code keyBy} and would silently be wrong in
 * two phases. Flink calls {@code merge} only for session windows, so many functions return null or
 * one argument there; and an accumulator that starts from 100 would count once for each part.
 *
 * <p>A refusal stops the job, so the trials prove a fault or say nothing.
 */
record MergeCheck<T, A>(
    AggregateFunction<T, A, ?> function, TypeSerializer<T> records, TypeSerializer<A> accumulators)
    implements Serializable {

  /** Merges, and fails if the function has no answer. */
  static <A> A merge(AggregateFunction<?, A, ?> function, A first, A second) {
    A merged = function.merge(first, second);
    if (merged == null) {
      throw refusal(function, "its merge returns null");
    }
    return merged;
  }

  /** Tries the function on copies of a record. */
  void tryOn(T record) throws IOException {
    A once = add(record, function.createAccumulator());
    if (once == null) {
      return;
    }
    if (mergeIgnoresAnArgument(record, once)) {
      throw refusal(function, "its merge ignores one of its arguments");
    }
    if (newAccumulatorsAddUp(once)) {
      throw refusal(function, "a new accumulator is not empty, and would count once for each part");
    }
  }

  /** If adding a record again changes an accumulator, so must merging it with its twin. */
  private boolean mergeIgnoresAnArgument(T record, A once) throws IOException {
    A merged = merge(function, accumulators.copy(once), accumulators.copy(once));
    A twice = add(record, accumulators.copy(once));
    boolean repeatable = same(once, add(record, function.createAccumulator()));
    return repeatable && twice != null && !same(once, twice) && same(once, merged);
  }

  /** The first merge may change how an accumulator is stored, so this looks at the second. */
  private boolean newAccumulatorsAddUp(A once) throws IOException {
    try {
      A first = function.merge(accumulators.copy(once), function.createAccumulator());
      A second = function.merge(accumulators.copy(first), function.createAccumulator());
      return same(function.createAccumulator(), function.createAccumulator())
          && !same(once, first)
          && !same(first, second);
    } catch (RuntimeException expected) {
      return false; // A function need not merge empty accumulators: no part is one.
    }
  }

  private A add(T record, A accumulator) {
    return function.add(records.copy(record), accumulator);
  }

  private boolean same(A first, A second) throws IOException {
    return Arrays.equals(
        InstantiationUtil.serializeToByteArray(accumulators, first),
        InstantiationUtil.serializeToByteArray(accumulators, second));
  }

  private static IllegalStateException refusal(AggregateFunction<?, ?, ?> function, String why) {
    return new IllegalStateException(
        "%s cannot be exact in two phases: %s. Change that, or use keyBy."
            .formatted(function.getClass().getName(), why));
  }
}
