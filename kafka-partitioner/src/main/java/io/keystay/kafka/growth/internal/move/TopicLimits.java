package io.keystay.kafka.growth.internal.move;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.kafka.common.config.TopicConfig.COMPRESSION_TYPE_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_AFTER_MAX_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_BEFORE_MAX_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.text.Printable;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.GZIPOutputStream;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which records a topic would reject, without writing them. That the topic once took a
 * record says little about its copy: the copy is older, has one more header, and meets today's
 * settings. For one thread.
 */
public final class TopicLimits {
  /** Brokers before 4.0 apply it in each direction that has no limit of its own. */
  private static final String DIFFERENCE_MAX_MS_CONFIG = "message.timestamp.difference.max.ms";

  /** The fixed part of a record batch, and a record's attributes, time and offset in it. */
  private static final int BATCH_BYTES = 61;

  private static final int RECORD_BYTES = 3;

  /** How much older a row may get between the plan and its move. */
  private static final long TIME_TO_MOVE_MILLIS = Duration.ofHours(1).toMillis();

  /** The least value of a setting at which the topic takes a key's record. */
  private record Need(long value, String key) {}

  private final String topic;
  private final Config settings;
  private final long now;
  private final int maxBytes;
  private final String codec;
  private final long maxAge;
  private final long maxLead;
  private final Map<String, Need> needs = new TreeMap<>();

  TopicLimits(String topic, Config settings, long now) {
    this.topic = topic;
    this.settings = settings;
    this.now = now;
    this.maxBytes = Integer.parseInt(settings.get(MAX_MESSAGE_BYTES_CONFIG).value());
    this.codec = settings.get(COMPRESSION_TYPE_CONFIG).value();
    this.maxAge = timeLimit(timeSetting(MESSAGE_TIMESTAMP_BEFORE_MAX_MS_CONFIG));
    this.maxLead = timeLimit(timeSetting(MESSAGE_TIMESTAMP_AFTER_MAX_MS_CONFIG));
  }

  public static TopicLimits of(Connection kafka, String topic) {
    return new TopicLimits(topic, kafka.topics().settings(topic), System.currentTimeMillis());
  }

  /** Takes note of a record that is to be written. */
  public void inspect(ProducerRecord<byte[], byte[]> record) {
    if (!fitsUncompressed(record) && !fitsInGzip(record)) {
      need(MAX_MESSAGE_BYTES_CONFIG, storedSize(record), record);
    }
    long age = record.timestamp() == null ? 0 : now - record.timestamp();
    if (age > maxAge - Math.min(TIME_TO_MOVE_MILLIS, maxAge / 2)) {
      need(
          timeSetting(MESSAGE_TIMESTAMP_BEFORE_MAX_MS_CONFIG),
          age + 24 * TIME_TO_MOVE_MILLIS,
          record);
    } else if (-age > maxLead) {
      need(timeSetting(MESSAGE_TIMESTAMP_AFTER_MAX_MS_CONFIG), TIME_TO_MOVE_MILLIS - age, record);
    }
  }

  /** Refuses unless the topic would take all those records, naming settings with which it would. */
  public void requireAllAccepted() {
    if (!needs.isEmpty()) {
      List<String> reasons = new ArrayList<>();
      List<String> changes = new ArrayList<>();
      needs.forEach(
          (name, need) -> {
            reasons.add("key %s because of %s".formatted(need.key(), name));
            changes.add(name + "=" + need.value());
          });
      throw new Refusal(
          RefusalCode.REJECTED_ROW,
          "Topic '%s' would reject the copy of %s."
              .formatted(topic, String.join(", and of ", reasons)),
          "Set %s on the topic for the growth.".formatted(String.join(" and ", changes)));
    }
  }

  int maxBytes() {
    return maxBytes;
  }

  boolean fitsUncompressed(ProducerRecord<byte[], byte[]> record) {
    return storedSize(record) <= maxBytes;
  }

  /** Returns the size of a batch that holds just this record, uncompressed. */
  static long size(ProducerRecord<byte[], byte[]> record) {
    Header[] headers = record.headers().toArray();
    long body = RECORD_BYTES + field(record.key()) + field(record.value()) + varint(headers.length);
    for (Header header : headers) {
      body += field(header.key().getBytes(UTF_8)) + field(header.value());
    }
    return BATCH_BYTES + varint(body) + body;
  }

  /** A broker that applies a codec checks the size again, and a codec enlarges random bytes. */
  private long storedSize(ProducerRecord<byte[], byte[]> record) {
    long size = size(record);
    return codec.equals("producer") || codec.equals("uncompressed") ? size : withMargin(size);
  }

  private boolean fitsInGzip(ProducerRecord<byte[], byte[]> record) {
    byte[] value = record.value();
    if (value == null || !(codec.equals("producer") || codec.equals("gzip"))) {
      return false;
    }
    var compressed = new ByteArrayOutputStream();
    try (var gzip = new GZIPOutputStream(compressed)) {
      gzip.write(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return withMargin(size(record) - value.length + compressed.size()) <= maxBytes;
  }

  private void need(String setting, long value, ProducerRecord<byte[], byte[]> record) {
    Need known = needs.get(setting);
    if (known == null || known.value() < value) {
      needs.put(setting, new Need(value, Printable.key(record.key())));
    }
  }

  private String timeSetting(String direction) {
    return timeLimit(direction) == Long.MAX_VALUE ? DIFFERENCE_MAX_MS_CONFIG : direction;
  }

  private long timeLimit(String name) {
    ConfigEntry limit = settings.get(name);
    boolean applies = settings.get(MESSAGE_TIMESTAMP_TYPE_CONFIG).value().equals("CreateTime");
    return applies && limit != null ? Long.parseLong(limit.value()) : Long.MAX_VALUE;
  }

  private static long withMargin(long size) {
    return size + size / 256 + 64;
  }

  private static long field(byte @Nullable [] bytes) {
    return bytes == null ? 1 : varint(bytes.length) + (long) bytes.length;
  }

  /** Kafka writes a length with a sign bit, seven bits to a byte. */
  private static int varint(long length) {
    return (Long.SIZE - Long.numberOfLeadingZeros(length)) / 7 + 1;
  }
}
