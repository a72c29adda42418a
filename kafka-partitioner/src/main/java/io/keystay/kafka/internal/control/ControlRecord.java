package io.keystay.kafka.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.KafkaException;

/**
 * One entry of the control topic. The value is UTF-8 text in the syntax of {@link Properties}, so
 * that a console consumer shows it.
 *
 * <p>Each kind of record numbers its own format in the field {@code version}. Readers ignore fields
 * that they do not know, so the version rises only when ignoring a change would be wrong.
 *
 * @param key the kind of record, a slash, and what it is about, as in {@code growth/orders/12}
 * @param fields all fields, the version among them
 */
public record ControlRecord(String key, Map<String, String> fields) {
  /** The name of the control topic. */
  public static final String TOPIC = "_keystay_control";

  private static final String VERSION = "version";

  public ControlRecord {
    fields = Map.copyOf(fields);
  }

  /** Returns a record with the given fields and format version. */
  public static ControlRecord of(String key, int version, Map<String, String> fields) {
    Map<String, String> all = new HashMap<>(fields);
    all.put(VERSION, Integer.toString(version));
    return new ControlRecord(key, all);
  }

  /** Reads a stored value. */
  public static ControlRecord decode(String key, byte[] value) {
    var properties = new Properties();
    try {
      properties.load(new StringReader(new String(value, UTF_8)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Map<String, String> fields = new HashMap<>();
    properties.forEach((name, text) -> fields.put((String) name, (String) text));
    return new ControlRecord(key, fields);
  }

  /** Returns the value to store: one field a line, sorted, so equal records have equal bytes. */
  public byte[] encode() {
    var properties = new Properties();
    properties.putAll(fields);
    var text = new StringWriter();
    try {
      properties.store(text, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString()
        .lines()
        .filter(line -> !line.startsWith("#"))
        .sorted()
        .collect(joining("\n", "", "\n"))
        .getBytes(UTF_8);
  }

  /** Returns this record, unless its format is newer than the one that the caller reads. */
  public ControlRecord requireVersionAtMost(int known) {
    int version = Integer.parseInt(get(VERSION));
    if (version > known) {
      throw new KafkaException(
          ("The record %s in %s has format version %d, and this release of Keystay reads up to %d."
                  + " Upgrade Keystay here.")
              .formatted(key, TOPIC, version, known));
    }
    return this;
  }

  /** Returns a field that must be there. */
  public String get(String name) {
    String value = fields.get(name);
    if (value == null) {
      throw new KafkaException(
          "The record %s in %s lacks the field %s.".formatted(key, TOPIC, name));
    }
    return value;
  }

  int getInt(String name) {
    return Integer.parseInt(get(name));
  }

  long getLong(String name) {
    return Long.parseLong(get(name));
  }

  /** Returns whether a field that may be absent is {@code true}. */
  boolean isSet(String name) {
    return Boolean.parseBoolean(fields.get(name));
  }

  /** Returns the offsets that {@link #joinOffsets} wrote, or none if the field is absent. */
  List<Long> offsets(String name) {
    return fields.containsKey(name)
        ? Arrays.stream(get(name).split(",")).map(Long::valueOf).toList()
        : List.of();
  }

  static String joinOffsets(List<Long> offsets) {
    return offsets.stream().map(String::valueOf).collect(joining(","));
  }

  /** Returns the names of a list's fields, which are the prefix and a number from zero. */
  List<String> numbered(String prefix) {
    List<String> names = new ArrayList<>();
    while (fields.containsKey(prefix + names.size())) {
      names.add(prefix + names.size());
    }
    return names;
  }

  /** Returns the values that {@link #putList} wrote. */
  List<String> list(String prefix) {
    return numbered(prefix).stream().map(this::get).toList();
  }

  static void putList(Map<String, String> fields, String prefix, List<String> values) {
    for (int i = 0; i < values.size(); i++) {
      fields.put(prefix + i, values.get(i));
    }
  }
}
