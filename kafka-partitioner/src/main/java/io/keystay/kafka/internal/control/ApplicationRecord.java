package io.keystay.kafka.internal.control;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The latest growth of a Kafka Streams application, as the control topic remembers it. Until it has
 * ended, the application refuses to start. The format is in {@code docs/control-topic.md}.
 *
 * @param from the partition count that each input and repartition topic had when the application
 *     last ran
 */
public record ApplicationRecord(
    String application, Map<String, Integer> from, int to, boolean ended) {
  private static final int VERSION = 1;
  private static final String KEY_PREFIX = "streams-growth/";
  private static final String FROM = "from.";

  public ApplicationRecord {
    from = Map.copyOf(from);
  }

  /** Returns the application's growth, if one has begun and not ended. */
  public static Optional<ApplicationRecord> unfinished(ControlState control, String application) {
    return latest(control, application).filter(growth -> !growth.ended());
  }

  static Optional<ApplicationRecord> latest(ControlState control, String application) {
    return control.get(KEY_PREFIX + application).map(ApplicationRecord::of);
  }

  public ApplicationRecord end() {
    return new ApplicationRecord(application, from, to, true);
  }

  public ControlRecord toControlRecord() {
    Map<String, String> fields = new HashMap<>();
    fields.put("application", application);
    from.forEach((topic, count) -> fields.put(FROM + topic, count.toString()));
    fields.put("to", String.valueOf(to));
    fields.put("ended", String.valueOf(ended));
    return ControlRecord.of(KEY_PREFIX + application, VERSION, fields);
  }

  public static ApplicationRecord of(ControlRecord record) {
    Map<String, Integer> from = new HashMap<>();
    for (String name : record.requireVersionAtMost(VERSION).fields().keySet()) {
      if (name.startsWith(FROM)) {
        from.put(name.substring(FROM.length()), Integer.valueOf(record.get(name)));
      }
    }
    return new ApplicationRecord(
        record.get("application"),
        from,
        Integer.parseInt(record.get("to")),
        Boolean.parseBoolean(record.get("ended")));
  }
}
