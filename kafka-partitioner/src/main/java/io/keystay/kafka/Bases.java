package io.keystay.kafka;

import static io.keystay.kafka.KeystayConfig.BASE_PARTITIONS_CONFIG;
import static java.util.stream.Collectors.joining;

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
          ("%1$s is not set, and a guess could move nearly every key. For a topic that has never"
                  + " held data, set %1$s=<topic>:new,*:default. For any other, set"
                  + " %1$s=<topic>:<base>,*:default with the base that 'keystay audit' shows.")
              .formatted(BASE_PARTITIONS_CONFIG));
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

  /** Returns the base of the entry that names the topic in full. */
  public Optional<Base> named(String topic) {
    return Optional.ofNullable(byPattern.get(topic));
  }

  /** Returns the topic's base, or throws a {@link ConfigException} with the line to paste. */
  public Base require(String topic) {
    return find(topic).orElseThrow(() -> uncovered(topic));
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

  /** The count is left open: today's is the base only of a topic that has never grown. */
  private ConfigException uncovered(String topic) {
    String entry = BASE_PARTITIONS_CONFIG + "=" + this + "," + topic + ":";
    return new ConfigException(
        ("%1$s does not cover the topic %2$s. To leave it on Kafka's placement, set %3$sdefault. If"
                + " it has never held data, set %3$snew. If Keystay places it elsewhere, give the"
                + " same base as there, which 'keystay audit' shows.")
            .formatted(BASE_PARTITIONS_CONFIG, topic, entry));
  }
}
