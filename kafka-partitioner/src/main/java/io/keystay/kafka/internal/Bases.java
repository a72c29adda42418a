package io.keystay.kafka.internal;

import static io.keystay.kafka.KeystayConfig.BASE_PARTITIONS_CONFIG;
import static java.util.stream.Collectors.joining;

import io.keystay.kafka.Base;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * The setting {@code keystay.base.partitions}: a base for each topic name or prefix. Immutable.
 *
 * <p>A star may only end a pattern, so of two that match a topic the longer is the more specific.
 */
public final class Bases {
  private static final Pattern NAME_OR_PREFIX =
      Pattern.compile("[a-zA-Z0-9._-]+|[a-zA-Z0-9._-]*\\*");

  private final Map<String, Base> byPattern;

  private Bases(Map<String, Base> byPattern) {
    this.byPattern = byPattern;
  }

  /**
   * Reads the setting's value, which may be text, a list of entries or a number.
   *
   * @throws ConfigException if it is missing or malformed
   */
  public static Bases parse(@Nullable Object setting) {
    Object text =
        setting instanceof Number || setting instanceof Base ? setting.toString() : setting;
    var entries = (List<?>) ConfigDef.parseType(BASE_PARTITIONS_CONFIG, text, ConfigDef.Type.LIST);
    if (entries == null || entries.isEmpty()) {
      throw new ConfigException(
          "%s is not set, and a guess could move nearly every key. %s"
              .formatted(
                  BASE_PARTITIONS_CONFIG, advice("*:new", "<topic>:<its partition count now>")));
    }
    Map<String, Base> byPattern = new LinkedHashMap<>();
    for (Object entry : entries) {
      try {
        add(byPattern, String.valueOf(entry));
      } catch (IllegalArgumentException e) {
        throw new ConfigException(BASE_PARTITIONS_CONFIG, setting, e.getMessage());
      }
    }
    return new Bases(byPattern);
  }

  /** Returns the base of the most specific entry that matches the topic. */
  public Optional<Base> find(String topic) {
    return Optional.ofNullable(byPattern.get(topic))
        .or(
            () ->
                byPattern.keySet().stream()
                    .filter(p -> p.endsWith("*") && topic.regionMatches(0, p, 0, p.length() - 1))
                    .max(Comparator.comparingInt(String::length))
                    .map(byPattern::get));
  }

  /** Returns the topic's base, or throws a {@link ConfigException} with the line to paste. */
  public Base require(String topic) {
    return find(topic).orElseThrow(() -> uncovered(topic, "<its partition count now>"));
  }

  /** As {@link #require(String)}, for a topic whose partition count is known. */
  public Base require(String topic, int partitions) {
    return find(topic).orElseThrow(() -> uncovered(topic, String.valueOf(partitions)));
  }

  /** Returns these bases with one entry added or replaced. */
  public Bases with(String pattern, Base base) {
    Map<String, Base> changed = new LinkedHashMap<>(byPattern);
    changed.put(pattern, base);
    return new Bases(changed);
  }

  /** Returns the text that {@link #parse} reads. */
  @Override
  public String toString() {
    return byPattern.entrySet().stream()
        .map(e -> e.getKey() + ":" + e.getValue())
        .collect(joining(","));
  }

  private static void add(Map<String, Base> byPattern, String entry) {
    int colon = entry.lastIndexOf(':');
    String pattern = colon < 0 ? "*" : entry.substring(0, colon).strip();
    if (!NAME_OR_PREFIX.matcher(pattern).matches()) {
      throw new IllegalArgumentException(
          "'" + pattern + "' is neither a topic name nor a prefix that ends in *");
    }
    Base base = Base.parse(entry.substring(colon + 1));
    Base earlier = byPattern.put(pattern, base);
    if (earlier != null && !earlier.equals(base)) {
      throw new IllegalArgumentException(
          "'" + pattern + "' has two bases, " + earlier + " and " + base);
    }
  }

  private ConfigException uncovered(String topic, String count) {
    String entry = this + "," + topic + ":";
    return new ConfigException(
        "%s does not cover the topic %s. %s"
            .formatted(BASE_PARTITIONS_CONFIG, topic, advice(entry + "new", entry + count)));
  }

  private static String advice(String ifEmpty, String ifWritten) {
    return ("For a topic that has never held data, set %1$s=%2$s and for one that Kafka's default"
            + " partitioner has written, set %1$s=%3$s")
        .formatted(BASE_PARTITIONS_CONFIG, ifEmpty, ifWritten);
  }
}
