package io.keystay.benchmarks.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs one comparison for {@code benchmarks/run}. */
@Command
public final class Runner implements Callable<Void> {
  @Option(names = "--quick")
  boolean quick;

  @Option(names = "--traces")
  @Nullable Path traces;

  @Option(names = "--jdk")
  List<Path> jdks = new ArrayList<>();

  @Option(names = "--docs")
  Path docs = Path.of("docs");

  @Parameters(index = "0")
  String name = "";

  @Parameters(index = "1")
  String className = "";

  private Runner() {}

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Runner()).execute(arguments));
  }

  @Override
  public @Nullable Void call() throws Exception {
    Comparison comparison =
        Class.forName(className).asSubclass(Comparison.class).getConstructor().newInstance();
    jdks.add(0, Path.of(System.getProperty("java.home")));
    var report = new Report(name).paragraph("## " + comparison.title());
    comparison.run(new Setup(quick, traces, jdks), report);
    report.paragraph(
        "`benchmarks/run %s` on %s, %d cores, JDK %d."
            .formatted(
                name,
                processor(),
                Runtime.getRuntime().availableProcessors(),
                Runtime.version().feature()));
    if (!quick) {
      Page.update(docs.resolve("benchmarks.md"), name, report);
    }
    return null;
  }

  private static String processor() throws IOException {
    Path linux = Path.of("/proc/cpuinfo");
    try (Stream<String> lines = Files.exists(linux) ? Files.lines(linux) : Stream.empty()) {
      return lines
          .filter(line -> line.startsWith("model name"))
          .map(line -> line.substring(line.indexOf(':') + 1).strip())
          .findFirst()
          .orElse(System.getProperty("os.arch"));
    }
  }
}
