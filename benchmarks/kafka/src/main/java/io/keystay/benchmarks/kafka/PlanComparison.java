package io.keystay.benchmarks.kafka;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.testkit.Broker;
import io.keystay.testkit.KeyStreams;
import java.io.IOException;
import java.io.Writer;
import java.lang.ProcessBuilder.Redirect;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** Times the packaged command from start to exit, beside the pipeline that it replaces. */
public final class PlanComparison implements Comparison {
  private static final String KEYSTAY = "\"$JAVA\" -Xmx256m -jar cli/target/quick/keystay.jar ";
  private static final String PLAN = KEYSTAY + "plan --from 12 --to 13 ";
  private static final String HOTTEST = " | sort -S 256M | uniq -c | sort -S 256M -rn | head";

  private final Path file = Files.createTempFile("keys", ".txt");

  public PlanComparison() throws IOException {}

  @Override
  public String title() {
    return "keystay plan and keystay audit";
  }

  @Override
  public void run(Setup setup, Report report) throws Exception {
    shell("mvn --batch-mode --quiet -Dquick -DskipTests --projects cli --also-make package");
    int runs = setup.pick(3, 1);
    int most = setup.pick(10_000_000, 100_000);
    report.paragraph(
        """
        Seconds from start to exit in a 256 MB heap: the median of %d runs ± half their range. Every
        key in a file is distinct, and the CSV file has four columns. The last column is
        `sort | uniq -c | sort -rn | head`, which finds only the hottest keys. The topic has 12
        partitions and Zipf keys, and its broker shares the machine.
        """
            .formatted(runs));
    report.table("input", "records", "keystay", "`sort`");
    try {
      for (int keys : List.of(most / 10_000, most / 10, most * 3 / 10, most)) {
        write(keys, i -> "user-" + i);
        report.row(
            "plan, a key a line",
            keys,
            time(runs, PLAN + "--keys \"$KEYS\""),
            time(runs, "cat \"$KEYS\"" + HOTTEST));
      }
      write(most + 1, PlanComparison::row);
      report.row(
          "plan, CSV",
          most,
          time(runs, PLAN + "--keys \"$KEYS\" --column user"),
          time(runs, "cut -d, -f2 \"$KEYS\"" + HOTTEST));
    } finally {
      Files.delete(file);
    }
    try (var broker = Broker.start()) {
      broker.send(
          broker.createTopic("orders", 12), Map.of(), KeyStreams.zipf(1, most / 10, most / 10, 1));
      String topic = "--topic orders --bootstrap-server " + broker.bootstrapServers();
      report.row("plan, topic", most / 10, time(runs, PLAN + "--base 12 " + topic), "");
      String audit = KEYSTAY + "audit --sample " + most / 100 + " " + topic;
      report.row("audit", most / 100, time(runs, audit), "");
    }
  }

  private static String row(int index) {
    return index == 0
        ? "time,user,amount,city"
        : "1700000000000,user-" + index + ",12.50,\"Rome, Italy\"";
  }

  private void write(int lines, IntFunction<String> line) throws IOException {
    try (Writer out = Files.newBufferedWriter(file)) {
      for (int i = 0; i < lines; i++) {
        out.write(line.apply(i) + "\n");
      }
    }
  }

  private Measurement time(int runs, String command) throws Exception {
    List<Double> seconds = new ArrayList<>();
    for (int run = 0; run < runs; run++) {
      long start = System.nanoTime();
      shell(command);
      seconds.add((System.nanoTime() - start) / 1e9);
    }
    return Measurement.of(seconds);
  }

  private void shell(String command) throws Exception {
    var builder = new ProcessBuilder("sh", "-c", command).directory(projectRoot().toFile());
    builder.environment().put("JAVA", System.getProperty("java.home") + "/bin/java");
    builder.environment().put("KEYS", file.toString());
    builder.environment().put("LC_ALL", "C");
    builder.redirectOutput(Redirect.DISCARD).redirectError(Redirect.INHERIT);
    if (builder.start().waitFor() != 0) {
      throw new IllegalStateException("Failed: " + command);
    }
  }

  /** This class runs from benchmarks/kafka/target/quick/classes. */
  private static Path projectRoot() throws URISyntaxException {
    var classes = PlanComparison.class.getProtectionDomain().getCodeSource().getLocation();
    return Path.of(classes.toURI()).resolve("../../../../..").normalize();
  }
}
