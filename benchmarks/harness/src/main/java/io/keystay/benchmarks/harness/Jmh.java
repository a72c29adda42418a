package io.keystay.benchmarks.harness;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** The results of one JMH run: fresh JVMs for each benchmark method, with the same settings. */
public final class Jmh {
  private final Map<String, RunResult> byMethod = new HashMap<>();

  private Jmh() {}

  /** Runs every benchmark method of a class, with one value for each of its parameters. */
  public static Jmh run(Setup setup, Class<?> benchmarks, Map<String, ?> parameters)
      throws RunnerException {
    return run(setup, benchmarks, parameters, options -> options);
  }

  /** Runs with some options changed, such as the number of threads or the methods to exclude. */
  public static Jmh run(
      Setup setup,
      Class<?> benchmarks,
      Map<String, ?> parameters,
      UnaryOperator<ChainedOptionsBuilder> changes)
      throws RunnerException {
    TimeValue iteration = TimeValue.milliseconds(setup.pick(150, 30));
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include(Pattern.quote(benchmarks.getName() + "."))
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.NANOSECONDS)
            .forks(setup.pick(3, 1))
            .jvm(setup.jdks().get(0).resolve("bin/java").toString())
            .jvmArgs(
                "-Xms768m",
                "-Xmx2g",
                "-XX:+UseParallelGC",
                "-XX:+AlwaysPreTouch",
                "-Dsun.misc.unsafe.memory.access=allow")
            .warmupIterations(setup.pick(4, 2))
            .warmupTime(iteration)
            .measurementIterations(setup.pick(3, 2))
            .measurementTime(iteration)
            .addProfiler(GCProfiler.class, "churn=false")
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT);
    parameters.forEach((name, value) -> options.param(name, value.toString()));

    var results = new Jmh();
    for (RunResult run : new org.openjdk.jmh.runner.Runner(changes.apply(options).build()).run()) {
      String benchmark = run.getParams().getBenchmark();
      results.byMethod.put(benchmark.substring(benchmark.lastIndexOf('.') + 1), run);
    }
    return results;
  }

  /** Returns a change of options that runs only the named methods. */
  public static UnaryOperator<ChainedOptionsBuilder> only(String... methods) {
    return options -> options.exclude("\\.(?!(" + String.join("|", methods) + ")$)\\w+$");
  }

  /** Returns the milliseconds of one call of a method, as the first in each of several JVMs. */
  public static Measurement firstCallMillis(
      Setup setup, Class<?> benchmarks, Map<String, ?> parameters, String method)
      throws RunnerException {
    return run(
            setup,
            benchmarks,
            parameters,
            options ->
                only(method)
                    .apply(options)
                    .mode(Mode.SingleShotTime)
                    .forks(setup.pick(5, 1))
                    .warmupIterations(0)
                    .measurementIterations(1))
        .nanos(method)
        .over(1e6);
  }

  /** Returns the nanoseconds that one call took. */
  public Measurement nanos(String method) {
    List<Double> samples = new ArrayList<>();
    for (IterationResult iteration : result(method).getAggregatedResult().getIterationResults()) {
      samples.add(iteration.getPrimaryResult().getScore());
    }
    return Measurement.of(samples);
  }

  /** Returns the bytes that one call allocated. */
  public double bytesAllocated(String method) {
    return Objects.requireNonNull(result(method).getSecondaryResults().get("gc.alloc.rate.norm"))
        .getScore();
  }

  private RunResult result(String method) {
    return Objects.requireNonNull(byMethod.get(method), method);
  }
}
