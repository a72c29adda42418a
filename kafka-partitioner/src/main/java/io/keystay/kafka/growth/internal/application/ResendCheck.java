package io.keystay.kafka.growth.internal.application;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.move.TopicLimits;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.TopicChecks;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.placement.Evidence;
import io.keystay.kafka.internal.placement.Homes;
import io.keystay.kafka.internal.text.Printable;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Refuses to resend records unless it is they that are wrong, and not the application's view of
 * them. A resend cannot be undone, and every reader of the topic sees it.
 *
 * <p>A record is known to be wrong if a producer placed it by an earlier partition count after that
 * count had ended, or if the records that the application has consumed confirm its base. Anything
 * else may be the topic's own history, or the work of a wrong base.
 */
final class ResendCheck {
  private static final int SAMPLE_PER_PARTITION = 1_000;
  private static final String READ_AS_IT_IS =
      "If the application's base is wrong, correct keystay.base.partitions. Otherwise put"
          + " repartition() in front of the state, or start the application after those records.";

  /** The first misplaced record of a key. */
  private record Misplaced(int partition, long timestamp) {}

  private final Connection kafka;
  private final Application application;
  private final Source source;
  private final Backlog backlog;
  private final String topic;
  private final Base base;
  private final List<GrowthRecord> growths;
  private final int lowestCount;
  private final Map<ByteBuffer, Misplaced> keys = new HashMap<>();
  private final Set<ByteBuffer> reordered = new LinkedHashSet<>();
  private boolean baseConfirmed;
  private long count;

  ResendCheck(Connection kafka, Application application, Source source, Backlog backlog) {
    this.kafka = kafka;
    this.application = application;
    this.source = source;
    this.backlog = backlog;
    this.topic = source.topic();
    this.base = Base.parse(source.base());
    this.growths = ControlTopic.history(kafka, topic).growths();
    this.lowestCount =
        growths.stream().mapToInt(GrowthRecord::from).reduce(application.from(topic), Math::min);
  }

  /** Returns how many records there are to resend. It writes nothing. */
  long count(boolean allowsReordering) {
    var resender = new Resender(kafka, application, source, backlog);
    TopicLimits limits = TopicLimits.of(kafka, topic);
    resender.forEachPending(
        record -> {
          requireWrong(record);
          resender.recordsFor(record).forEach(limits::inspect);
          remember(record);
        });
    if (count > 0) {
      requireNotRestored();
      TopicChecks.requireWritable(kafka, topic);
      limits.requireAllAccepted();
      if (!allowsReordering) {
        requireOrderKept();
      }
    }
    return count;
  }

  private void requireWrong(ConsumerRecord<byte[], byte[]> record) {
    int partition = record.partition();
    if (growths.stream()
        .filter(growth -> growth.hasCut() && growth.to() <= application.from(topic))
        .anyMatch(growth -> growth.precedesCut(partition, record.offset()))) {
      throw refusal(
          ("The application is reading '%s' from before it grew. Resending those records would put"
                  + " them after their keys' newer ones.")
              .formatted(topic),
          "Put repartition() in front of the state, or start from offsets after the growth.");
    }
    if (wasEverAtHome(record)) {
      return;
    }
    if (!backlog.hasProcessed(source, partition)) {
      throw refusal(
          ("The application has processed nothing of %s-%s, so key %s at offset %s may lie where"
                  + " it should. Resending could append the topic's whole history to it.")
              .formatted(topic, partition, Printable.key(record.key()), record.offset()),
          READ_AS_IT_IS);
    }
    baseConfirmed = baseConfirmed || consumedRecordsConfirmBase();
    if (!baseConfirmed) {
      throw refusal(
          "The application has consumed too few keys of '%s' to confirm base %s."
              .formatted(topic, base),
          READ_AS_IT_IS);
    }
  }

  /** Under a wrong base too, a few records get past the guard by luck. */
  private boolean consumedRecordsConfirmBase() {
    Map<ByteBuffer, Boolean> atHome = new HashMap<>();
    backlog.forEachConsumed(
        source,
        SAMPLE_PER_PARTITION,
        record -> {
          if (record.key() != null) {
            atHome.put(ByteBuffer.wrap(record.key()), wasEverAtHome(record));
          }
        });
    long hits = atHome.values().stream().filter(hit -> hit).count();
    double byLuck = atHome.size() / Math.max(2.0, lowestCount);
    return Evidence.ofHits(hits, byLuck, atHome.size()).isEnough();
  }

  /**
   * Keys only move up, so one that was ever at home here was so under the lowest possible count.
   */
  private boolean wasEverAtHome(ConsumerRecord<byte[], byte[]> record) {
    int count = Math.max(Math.max(lowestCount, base.partitions()), record.partition() + 1);
    return Homes.isAtHome(Placement.of(base, count), record);
  }

  /** The values that this growth moves include the misplaced ones, and a store restores those. */
  private void requireNotRestored() {
    if (application.manifest().restoresFrom(topic)
        && application.from(topic) < application.to()
        && IntStream.range(0, application.from(topic))
            .anyMatch(p -> backlog.hasProcessed(source, p))) {
      throw refusal(
          "A store restores straight from '%s', and would see a resent record twice."
              .formatted(topic),
          "Reset the application to the topic's beginning, and run the growth again.");
    }
  }

  private void remember(ConsumerRecord<byte[], byte[]> record) {
    ByteBuffer key = ByteBuffer.wrap(record.key());
    Misplaced first = keys.putIfAbsent(key, new Misplaced(record.partition(), record.timestamp()));
    if (first != null && first.partition() != record.partition()) {
      reordered.add(key);
    }
    count++;
  }

  /** Only timestamps order two partitions. Of two equal ones, the consumed record came first. */
  private void requireOrderKept() {
    Placement placement = application.placement(source);
    long since = keys.values().stream().mapToLong(Misplaced::timestamp).min().orElseThrow();
    List<Stretch> unconsumed = backlog.stretches(source);
    backlog.forEachSince(
        source,
        Math.max(0, since),
        record -> {
          Misplaced first = record.key() == null ? null : keys.get(ByteBuffer.wrap(record.key()));
          if (first != null
              && Homes.isAtHome(placement, record)
              && !Resender.isCopy(record)
              && (record.timestamp() > first.timestamp()
                  || (record.timestamp() == first.timestamp()
                      && record.offset() >= unconsumed.get(record.partition()).start()))) {
            reordered.add(ByteBuffer.wrap(record.key()));
          }
        });
    if (!reordered.isEmpty()) {
      throw new Refusal(
          RefusalCode.REORDERING,
          String.format(
              Locale.ROOT,
              "For %,d keys of '%s', such as %s, a resent record would follow a newer one.",
              reordered.size(),
              topic,
              Printable.key(reordered.iterator().next().array())),
          "If no reader depends on the order of those records, allow the reordering. Otherwise"
              + " start the application after them, and have their producer send what is still true.",
          GrowthOption.ALLOW_REORDERING);
    }
  }

  private static Refusal refusal(String reason, String remedy) {
    return new Refusal(RefusalCode.MISPLACED_RECORDS, reason, remedy);
  }
}
