package io.keystay.kafka.growth.internal.application;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.move.Transactions;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.Copied;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.placement.Homes;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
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

  private final Placement placement;
  private final List<Copied> earlier;
  private final Set<String> done = new HashSet<>();
  private long sent;

  private Resender(Connection kafka, Application application, Source source) {
    this.placement = application.placement(source);
    ControlState control = ControlTopic.read(kafka);
    this.earlier = Copied.resent(control, application.topic(source.topic()));
  }

  static void run(Connection kafka, Application application, Source source, Reporter listener) {
    var resender = new Resender(kafka, application, source);
    try (var transactions = new Transactions(kafka, source.topic(), () -> {});
        var backlog = Backlog.asGrown(kafka, application)) {
      backlog.find(source, resender::remember);
      backlog.find(source, record -> resender.resend(record, transactions));
      transactions.commit();
      List<Stretch> stretches = backlog.stretches(source);
      var copied =
          new Copied(
              source.base(),
              stretches.stream().map(Stretch::start).toList(),
              stretches.stream().map(Stretch::end).toList());
      ControlWriter.put(
          kafka, copied.asResent(application.id(), application.topic(source.topic())));
    }
    listener.onResult(String.format(Locale.ROOT, "Resent %,d records.", resender.sent));
  }

  private boolean remember(ConsumerRecord<byte[], byte[]> record) {
    Header origin = record.headers().lastHeader(HEADER);
    if (origin != null && origin.value() != null) {
      done.add(new String(origin.value(), UTF_8));
    }
    return false;
  }

  private boolean resend(ConsumerRecord<byte[], byte[]> record, Transactions transactions) {
    if (Homes.isMisplaced(placement, record)
        && !done.contains(origin(record))
        && earlier.stream().noneMatch(copied -> Homes.hasCopy(copied, record))) {
      var copy =
          new ProducerRecord<>(
              record.topic(),
              placement.partitionOf(record.key()),
              record.timestamp() < 0 ? null : record.timestamp(),
              record.key(),
              record.value(),
              record.headers().add(HEADER, origin(record).getBytes(UTF_8)));
      transactions.send(
          List.of(copy), record.serializedKeySize() + (long) record.serializedValueSize());
      sent++;
    }
    return false;
  }

  private static String origin(ConsumerRecord<?, ?> record) {
    return record.topic() + ":" + record.partition() + ":" + record.offset();
  }
}
