package io.keystay.kafka.growth.internal.move;

import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_BEFORE_MAX_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG;

import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.Copied;
import io.keystay.kafka.internal.text.Printable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;

/**
 * Moves the latest row of each moved key of a compacted topic to the key's new home.
 *
 * <p>The copy, with the row's timestamp and headers, and a tombstone for the original go into one
 * transaction. So a run that is killed leaves each row moved or not, and needs no journal. Before
 * each commit the mover reads back the log's tail. Anyone else's record there aborts the
 * transaction, so an old row never overwrites or deletes a newer one.
 */
public final class StateMover {
  private static final int ROWS_PER_REPORT = 1_000;

  /**
   * What a topic holds.
   *
   * @param moving how many rows have yet to move
   * @param keys how many keys there are at least
   */
  public record Census(long moving, int keys) {}

  private final Connection kafka;
  private final Move move;
  private final Reporter listener;
  private final Map<TopicPartition, Long> watchedUpTo = new HashMap<>();
  private long rows;

  private StateMover(Connection kafka, Move move, Reporter listener) {
    this.kafka = kafka;
    this.move = move;
    this.listener = listener;
  }

  /** Returns how many values of a user's topic have yet to move. It writes nothing. */
  public static long checkValues(Connection kafka, String topic, int from, Placement to) {
    String remedy = "Give the base that its producers use, or delete that value with a tombstone.";
    return check(kafka, Move.ofValues(topic, from, to), remedy, row -> {}, Reporter.NONE).moving();
  }

  /**
   * Moves the values of a user's topic, whose new partitions exist, and records that it did.
   *
   * @return for each partition, the offset up to which no producer wrote during the move
   */
  public static List<Long> moveValues(
      Connection kafka, String topic, int from, Placement to, Reporter listener) {
    var mover = new StateMover(kafka, Move.ofValues(topic, from, to), listener);
    mover.run();
    List<Long> ends =
        Topics.partitions(topic, to.partitions()).stream().map(mover.watchedUpTo::get).toList();
    var copied = new Copied(to.base().toString(), Collections.nCopies(ends.size(), 0L), ends);
    ControlWriter.put(kafka, copied.asValues(kafka.topics().describe(topic).orElseThrow()));
    return ends;
  }

  /**
   * Reads a whole topic, and shows each row that has yet to move, without its value.
   *
   * @throws Refusal with the remedy, if a live row is not where it belongs
   */
  public static Census check(
      Connection kafka, Move move, String remedy, Consumer<Row> inspector, Reporter listener) {
    try (var found = new MovingRows(kafka, move, false)) {
      var partitions = Topics.partitions(move.topic(), kafka.topics().partitionCount(move.topic()));
      found.read(found.stableEnds(partitions), listener);
      long[] moving = {0};
      long oldestAllowed = oldestTimestampAllowed(kafka, move.topic());
      found.drain(
          row -> {
            if (move.oldHome(row.key()) != row.partition()) {
              throw new Refusal(
                  RefusalCode.MISPLACED_RECORDS,
                  "Partition %s of '%s' holds key %s, which does not belong there with %s."
                      .formatted(
                          row.partition(), move.topic(), Printable.key(row.key()), move.from()),
                  remedy);
            }
            if (row.timestamp() >= 0 && row.timestamp() < oldestAllowed) {
              throw new Refusal(
                  RefusalCode.REJECTED_ROW,
                  "Topic '%s' would reject the copy of key %s, which keeps its old timestamp."
                      .formatted(move.topic(), Printable.key(row.key())),
                  "Raise the topic's "
                      + MESSAGE_TIMESTAMP_BEFORE_MAX_MS_CONFIG
                      + " for the growth.");
            }
            inspector.accept(row);
            moving[0]++;
          });
      return new Census(moving[0], found.keys());
    }
  }

  /** Moves the rows of a topic whose new partitions exist. */
  public static void move(Connection kafka, Move move, Reporter listener) {
    new StateMover(kafka, move, listener).run();
  }

  private static long oldestTimestampAllowed(Connection kafka, String topic) {
    Config settings = kafka.topics().settings(topic);
    ConfigEntry age = settings.get(MESSAGE_TIMESTAMP_BEFORE_MAX_MS_CONFIG);
    boolean limited =
        age != null && settings.get(MESSAGE_TIMESTAMP_TYPE_CONFIG).value().equals("CreateTime");
    return limited ? System.currentTimeMillis() - Long.parseLong(age.value()) : Long.MIN_VALUE;
  }

  private void run() {
    // A changelog's copies carry no mark, since some stores would restore it as part of the row.
    Placement watched = move.hasProducers() ? move.to() : move.from();
    List<TopicPartition> partitions = Topics.partitions(move.topic(), watched.partitions());
    try (var tail =
            kafka.consumer(Map.of(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_uncommitted"));
        var transactions = new Transactions(kafka, move.topic(), () -> requireNoWriter(tail));
        var found = new MovingRows(kafka, move, true)) {
      watchedUpTo.putAll(kafka.topics().endOffsets(partitions));
      found.read(Map.copyOf(watchedUpTo), listener);
      long total = found.sizeLimit();
      found.drain(
          row -> {
            write(row, transactions);
            if (++rows % ROWS_PER_REPORT == 0) {
              listener.onProgress(rows, total, "rows");
            }
          });
      transactions.commit();
      listener.onProgress(rows, rows, "rows");
    }
    listener.onResult(String.format(Locale.ROOT, "Moved %,d rows.", rows));
  }

  private void write(Row row, Transactions transactions) {
    List<Header> headers = new ArrayList<>(row.headers());
    if (move.hasProducers()) {
      headers.add(move.mark());
    }
    Long time = row.timestamp() < 0 ? null : row.timestamp();
    int home = move.newHome(row.key());
    transactions.send(
        List.of(
            new ProducerRecord<>(move.topic(), home, time, row.key(), row.value(), headers),
            new ProducerRecord<>(
                move.topic(), row.partition(), time, row.key(), null, List.of(move.mark()))),
        row.bytes());
  }

  private void requireNoWriter(KafkaConsumer<byte[], byte[]> tail) {
    Map<TopicPartition, Long> ends = kafka.topics().endOffsets(watchedUpTo.keySet());
    List<Stretch> added = new ArrayList<>();
    ends.forEach((p, end) -> added.add(new Stretch(p, watchedUpTo.getOrDefault(p, 0L), end)));
    var foreign = LogReader.find(tail, added, record -> !move.wrote(record));
    if (foreign.isPresent()) {
      throw new Refusal(
          RefusalCode.ACTIVE_PRODUCER,
          "Someone wrote to '%s' during the move, at offset %s of partition %s."
              .formatted(move.topic(), foreign.get().offset(), foreign.get().partition()),
          "Stop %s, and run the growth again: nothing is lost."
              .formatted(move.hasProducers() ? "its producers" : "the application"));
    }
    watchedUpTo.putAll(ends);
  }
}
