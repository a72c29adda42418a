package io.keystay.flink.job;

import org.apache.flink.api.common.functions.AggregateFunction;

/** Counts events. */
final class Count implements AggregateFunction<Event, Integer, Integer> {
  private static final long serialVersionUID = 1L;

  @Override
  public Integer createAccumulator() {
    return 0;
  }

  @Override
  public Integer add(Event event, Integer count) {
    return count + 1;
  }

  @Override
  public Integer getResult(Integer count) {
    return count;
  }

  @Override
  public Integer merge(Integer first, Integer second) {
    return first + second;
  }
}
