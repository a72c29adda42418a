package io.keystay.flink.job;

import java.util.List;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.accumulators.ListAccumulator;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.streaming.api.datastream.DataStream;

/** Returns what a job emits at its very end through an accumulator, which crosses processes. */
final class Lines extends RichFilterFunction<String> {
  private static final long serialVersionUID = 1L;

  private final String name;
  private final ListAccumulator<String> lines = new ListAccumulator<>();

  private Lines(String name) {
    this.name = name;
  }

  static void keep(String name, DataStream<String> stream) {
    stream.filter(new Lines(name));
  }

  static List<String> of(JobExecutionResult result) {
    return result.getAllAccumulatorResults().values().stream()
        .flatMap(lines -> ((List<?>) lines).stream())
        .map(String.class::cast)
        .toList();
  }

  @Override
  public void open(OpenContext context) {
    getRuntimeContext().addAccumulator(name, lines);
  }

  @Override
  public boolean filter(String line) {
    lines.add(line);
    return false;
  }
}
