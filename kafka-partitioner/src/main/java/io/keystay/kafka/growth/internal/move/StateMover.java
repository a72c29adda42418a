package io.keystay.kafka.growth.internal.move;

import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.CopiedRanges;
import io.keystay.kafka.internal.text.Printable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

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
  private static final int MAX_MARKER_BYTES = 300;

  /**
   * What a topic holds.
   *
   * @param moving how many rows have yet to move
   * @param keys how many keys there are at least
   */
  public record RowCount(long moving, int keys) {}

  private final Connection kafka;
  private final Migration move;
  private final Reporter listener;
  private final Map<TopicPartition, Long> watchedUpTo = new HashMap<>();
  private long rows;

  private StateMover(Connection kafka, Migration move, Reporter listener) {
    this.kafka = kafka;
    this.move = move;
    this.listener = listener;
  }

  /** Returns how many values of a user's topic have yet to move. It writes nothing. */
  public static long checkValues(Connection kafka, String topic, int from, Placement to) {
    Transactions.requireAllowed(kafka, topic);
    String remedy =
        ("Give the base that its producers use. If that is the base, write a tombstone for the key to"
                + " this partition, with the header keystay.moved=%s:%d so that readers do not take it"
                + " for a delete. Then write the key's present value, if it has one, to its home.")
            .formatted(topic, from);
    return check(kafka, Migration.ofValues(topic, from, to), remedy, row -> {}, Reporter.NONE)
        .moving();
  }

  /**
   * Moves the values of a user's topic, whose new partitions exist, and records that it did.
   *
   * @return for each partition, the offset up to which no producer wrote during the move
   */
  public static List<Long> moveValues(
      Connection kafka, String topic, int from, Placement to, Reporter listener) {
    var mover = new StateMover(kafka, Migration.ofValues(topic, from, to), listener);
    mover.run();
    List<Long> ends =
        Topics.partitions(topic, to.partitions()).stream().map(mover.watchedUpTo::get).toList();
    var copied = new CopiedRanges(to.base().toString(), Collections.nCopies(ends.size(), 0L), ends);
    ControlWriter.put(kafka, copied.asValues(kafka.topics().describe(topic).orElseThrow()));
    return ends;
  }

  /**
   * Reads a whole topic, and shows each row that has yet to move, perhaps without its value.
   *
   * @throws Refusal with the remedy, if a live row is not where it belongs; with another, if the
   *     topic would reject a copy
   */
  public static RowCount check(
      Connection kafka,
      Migration move,
      String remedy,
      Consumer<RowVersion> inspector,
      Reporter listener) {
    TopicLimits limits = TopicLimits.of(kafka, move.topic());
    // A row that takes under half of the limit fits with any marker, so its value is not needed.
    try (var found = new MovingRows(kafka, move, limits.maxBytes() / 2 - MAX_MARKER_BYTES)) {
      var partitions = Topics.partitions(move.topic(), kafka.topics().partitionCount(move.topic()));
      found.read(found.stableEnds(partitions), listener);
      long[] moving = {0};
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
            move.recordsFor(row).forEach(limits::inspect);
            inspector.accept(row);
            moving[0]++;
          });
      limits.requireAllAccepted();
      return new RowCount(moving[0], found.keys());
    }
  }

  /** Moves the rows of a topic whose new partitions exist. */
  public static void move(Connection kafka, Migration move, Reporter listener) {
    new StateMover(kafka, move, listener).run();
  }

  private void run() {
    // A changelog's copies carry no marker, so its new partitions cannot be watched.
    Placement watched = move.hasProducers() ? move.to() : move.from();
    List<TopicPartition> partitions = Topics.partitions(move.topic(), watched.partitions());
    try (var tail =
            kafka.consumer(Map.of(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_uncommitted"));
        var transactions = new Transactions(kafka, move.topic(), () -> requireNoWriter(tail));
        var found = new MovingRows(kafka, move, 0)) {
      watchedUpTo.putAll(kafka.topics().endOffsets(partitions));
      found.read(Map.copyOf(watchedUpTo), listener);
      long total = found.sizeLimit();
      found.drain(
          row -> {
            transactions.send(move.recordsFor(row));
            if (++rows % ROWS_PER_REPORT == 0) {
              listener.onProgress(rows, total, "rows");
            }
          });
      transactions.commit();
      listener.onProgress(rows, rows, "rows");
    }
    listener.onResult(String.format(Locale.ROOT, "Moved %,d rows.", rows));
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
