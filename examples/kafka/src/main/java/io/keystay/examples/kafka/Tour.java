package io.keystay.examples.kafka;

import io.keystay.testkit.Broker;
import io.keystay.testkit.KeyStreams;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The command line of {@code examples/run}. */
@Command(
    name = "examples/run",
    description = "Starts a broker, and shows Kafka's default partitioner beside Keystay.")
public final class Tour implements Runnable {
  private static final int MAX_KEYS = 1_000_000;

  @Spec CommandSpec spec;

  @Option(
      names = "--keys",
      paramLabel = "FILE",
      description =
          "A key a line, in UTF-8; gzipped if the name ends in .gz. The first million distinct"
              + " keys are used. Without it, keys are generated.")
  @Nullable Path file;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this text.")
  boolean help;

  Tour() {}

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Tour()).execute(arguments));
  }

  @Override
  public void run() {
    List<String> keys =
        file == null ? IntStream.range(0, 100_000).mapToObj(i -> "user-" + i).toList() : read(file);
    try (Broker broker = Broker.start()) {
      var story = new TourStory(broker, keys, spec.commandLine().getOut());
      story.growth();
      story.adoption();
      story.cutover();
      story.celebrity();
    }
  }

  private List<String> read(Path file) {
    if (!Files.isReadable(file) || Files.isDirectory(file)) {
      throw refusal("There is no readable file " + file);
    }
    try {
      List<String> keys = KeyStreams.read(file, lines -> lines.distinct().limit(MAX_KEYS));
      if (keys.isEmpty()) {
        throw refusal(file + " holds no keys");
      }
      return keys;
    } catch (UncheckedIOException e) {
      throw refusal(
          e.getCause() instanceof CharacterCodingException
              ? file + " is not UTF-8 text. Save it as UTF-8 or, if it is gzipped, name it *.gz"
              : "Cannot read " + file + ": " + e.getMessage());
    }
  }

  private ParameterException refusal(String message) {
    return new ParameterException(spec.commandLine(), message);
  }
}
