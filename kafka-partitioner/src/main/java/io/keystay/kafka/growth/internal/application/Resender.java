package io.keystay.kafka.growth.internal.application;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.move.Transactions;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.internal.topic.TopicChecks;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.control.CopiedRanges;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.control.MoveMarker;
import io.keystay.kafka.internal.placement.Homes;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;

/**
 * Appends a source's misplaced, unconsumed records to their keys' homes, and records that the
 * application is to skip the originals. Each copy names its original, so a run that was killed
 * between the two is not repeated. Nor is what another application of the same input has had
 * resent.
 */
final class Resender {
  private static final String HEADER = "keystay.resent";

  private final Source source;
  private final Backlog backlog;
  private final Placement placement;
  private final boolean keepsOriginals;
  private final List<CopiedRanges> earlier;
  private long sent;

  Resender(Connection kafka, Application application, Source source, Backlog backlog) {
    this.source = source;
    this.backlog = backlog;
    this.placement = application.placement(source);
    this.keepsOriginals =
        application.manifest().restoresFrom(source.topic())
            || TopicChecks.isCompacted(kafka, source.topic());
    this.earlier = CopiedRanges.resent(ControlTopic.read(kafka), application.topic(source.topic()));
  }

  static void run(Connection kafka, Application application, Source source, Reporter listener) {
    try (var transactions = new Transactions(kafka, source.topic(), () -> {});
        var backlog = Backlog.asGrown(kafka, application)) {
      var resender = new Resender(kafka, application, source, backlog);
      resender.forEachPending(
          record -> {
            transactions.send(resender.recordsFor(record));
            resender.sent++;
          });
      transactions.commit();
      List<Stretch> stretches = backlog.stretches(source);
      var ranges =
          new CopiedRanges(
              source.base(),
              stretches.stream().map(Stretch::start).toList(),
              stretches.stream().map(Stretch::end).toList());
      ControlWriter.put(
          kafka, ranges.asResent(application.id(), application.topic(source.topic())));
      listener.onResult(String.format(Locale.ROOT, "Resent %,d records.", resender.sent));
    }
  }

  static boolean isCopy(ConsumerRecord<?, ?> record) {
    return originOf(record).filter(origin -> origin.startsWith(record.topic() + ":")).isPresent();
  }

  /** Shows each misplaced record that has no copy yet, those of each partition in order. */
  void forEachPending(Consumer<ConsumerRecord<byte[], byte[]>> action) {
    Set<String> copied = new HashSet<>();
    backlog.forEach(source, record -> originOf(record).ifPresent(copied::add));
    backlog.forEach(
        source,
        record -> {
          if (backlog.isMisplaced(source, record)
              && !copied.contains(address(record))
              && earlier.stream().noneMatch(ranges -> Homes.hasCopy(ranges, record))) {
            action.accept(record);
          }
        });
  }

  /** Returns a record's copy, and a tombstone if the original would otherwise live on as a row. */
  List<ProducerRecord<byte[], byte[]>> recordsFor(ConsumerRecord<byte[], byte[]> record) {
    String topic = record.topic();
    byte[] key = record.key();
    Long time = record.timestamp() < 0 ? null : record.timestamp();
    var copy =
        new ProducerRecord<>(
            topic, placement.partitionOf(key), time, key, record.value(), record.headers());
    copy.headers().add(HEADER, address(record).getBytes(UTF_8));
    if (!keepsOriginals) {
      return List.of(copy);
    }
    List<Header> marker = List.of(new MoveMarker(topic, placement.partitions()));
    return List.of(copy, new ProducerRecord<>(topic, record.partition(), time, key, null, marker));
  }

  private static Optional<String> originOf(ConsumerRecord<?, ?> record) {
    return Optional.ofNullable(record.headers().lastHeader(HEADER))
        .map(Header::value)
        .map(value -> new String(value, UTF_8));
  }

  private static String address(ConsumerRecord<?, ?> record) {
    return record.topic() + ":" + record.partition() + ":" + record.offset();
  }
}
