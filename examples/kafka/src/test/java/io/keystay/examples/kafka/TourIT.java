package io.keystay.examples.kafka;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class TourIT {
  @TempDir Path folder;

  @Test
  void tour_gzippedFileFromWindows_tellsTheStory() throws IOException {
    Path file = folder.resolve("keys.txt.gz");
    try (var out = new GZIPOutputStream(Files.newOutputStream(file))) {
      out.write("\uFEFF".getBytes(UTF_8));
      for (int i = 0; i < 30_000; i++) {
        out.write(("key " + i % 20_000 + "\r\n\r\n").getBytes(UTF_8));
      }
    }

    String story = run(file, 0);

    List<Double> figures =
        Pattern.compile("\\d+\\.\\d+")
            .matcher(story)
            .results()
            .map(figure -> Double.valueOf(figure.group()))
            .toList();
    assertThat(story)
        .contains("20,000 distinct keys")
        .endsWith("keys split: 1\n")
        .containsPattern("Kafka's default +[1-9]\\d* of 260 keys out of order")
        .containsPattern("Keystay, cutover +0 of 260 keys out of order; records lost: 0");
    assertThat(figures)
        .satisfiesExactly(
            stock -> assertThat(stock).isBetween(91.5, 93.0),
            keystay -> assertThat(keystay).isBetween(7.0, 8.4),
            switching -> assertThat(switching).isZero(),
            growing -> assertThat(growing).isBetween(7.0, 8.4),
            unbounded -> assertThat(unbounded).isGreaterThan(4.0),
            bounded -> assertThat(bounded).isLessThanOrEqualTo(1.25));
  }

  @Test
  void tour_unusableFile_namesTheCause() throws IOException {
    assertThat(run(folder.resolve("missing"), 2)).startsWith("There is no readable file");
    assertThat(run(Files.writeString(folder.resolve("a"), "\n"), 2)).contains("holds no keys");
    assertThat(run(Files.writeString(folder.resolve("b"), "k", UTF_16), 2)).contains("not UTF-8");
    assertThat(run(Files.writeString(folder.resolve("c.gz"), "key"), 2)).contains("GZIP");
  }

  private static String run(Path keys, int expectedExit) {
    var text = new StringWriter();
    var writer = new PrintWriter(text);
    var command = new CommandLine(new Tour()).setOut(writer).setErr(writer);

    assertThat(command.execute("--keys", keys.toString())).isEqualTo(expectedExit);
    return text.toString().replace(System.lineSeparator(), "\n");
  }
}
