package io.keystay.kafka.streams.internal.compat;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.errors.StreamsException;

/** A release line of Kafka Streams. Keystay runs only on those whose internals it knows. */
public record StreamsVersion(int major, int minor) {
  private static final StreamsVersion OLDEST = new StreamsVersion(3, 9);
  private static final StreamsVersion NEWEST = new StreamsVersion(4, 4);
  private static final Pattern FORM = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})\\b.*");

  /** Confluent's builds, which end in -ccs or -ce, number Kafka 3.9 as 7.9 and 4.0 as 8.0. */
  private static final int CONFLUENT_LEAD = 4;

  private static final String RUNNING_TEXT = read();
  private static final StreamsVersion RUNNING = parse(RUNNING_TEXT);

  /** Throws a {@link StreamsException} unless Keystay knows the version on the class path. */
  public static void requireSupported() {
    requireSupported(RUNNING_TEXT);
  }

  static void requireSupported(String version) {
    StreamsVersion line = parse(version);
    if (!line.isAtLeast(OLDEST) || !NEWEST.isAtLeast(line)) {
      throw new StreamsException(
          "This release of Keystay works with Kafka Streams %s to %s, and the class path has %s."
              .formatted(OLDEST, NEWEST, version));
    }
  }

  static boolean runsAtLeast(int major, int minor) {
    return RUNNING.isAtLeast(new StreamsVersion(major, minor));
  }

  @Override
  public String toString() {
    return major + "." + minor;
  }

  private boolean isAtLeast(StreamsVersion other) {
    return major != other.major ? major > other.major : minor >= other.minor;
  }

  private static StreamsVersion parse(String version) {
    Matcher parts = FORM.matcher(version);
    if (!parts.matches()) {
      return new StreamsVersion(0, 0);
    }
    int lead = version.endsWith("-ccs") || version.endsWith("-ce") ? CONFLUENT_LEAD : 0;
    return new StreamsVersion(
        Integer.parseInt(parts.group(1)) - lead, Integer.parseInt(parts.group(2)));
  }

  private static String read() {
    String resource = "/kafka/kafka-streams-version.properties";
    var properties = new Properties();
    try (InputStream in = KafkaStreams.class.getResourceAsStream(resource)) {
      if (in != null) {
        properties.load(in);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return properties.getProperty("version", "one without " + resource).strip();
  }
}
