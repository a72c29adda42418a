package io.keystay.benchmarks.harness;

/**
 * Keystay and its rivals, measured side by side in one run.
 *
 * <p>{@code benchmarks/run} finds every public class whose name ends in {@code Comparison}.
 */
public interface Comparison {
  /** Returns the heading of this comparison's section. */
  String title();

  /** Measures, and writes the method and the results into the report. */
  void run(Setup setup, Report report) throws Exception;
}
