package io.keystay.kafka.streams.internal.guard;

import io.keystay.kafka.gate.GateConfig;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.CutProbe;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.streams.internal.compat.ConsumerDecorator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Keeps a moved key's order for an application that has yet to read an input up to where it grew.
 * Its main consumer gets a gate, which holds each added partition until the older ones are
 * committed up to the cut. Streams commits only what it has sent on, so the order survives a
 * repartition.
 */
public final class OrderedReplay {
  /**
   * An input that reaches a store has the guard. In any other, a misplaced record breaks nothing.
   */
  public static final ConsumerDecorator GATE =
      (consumer, config) -> {
        Map<String, Object> settings = new HashMap<>(config);
        settings.put(GateConfig.ON_MISPLACED_CONFIG, "warn");
        settings.put(CutProbe.SKIPS_MOVE_TOMBSTONES_CONFIG, true);
        return GatedConsumer.wrap(consumer, settings);
      };

  private OrderedReplay() {}

  /** Returns whether the application has records to read from before any of the growths. */
  public static boolean isAhead(
      Connection kafka, String application, String isolation, List<GrowthRecord> growths) {
    if (growths.isEmpty()) {
      return false;
    }
    Map<TopicPartition, OffsetAndMetadata> commits = kafka.groups().committed(application);
    try (var probe = new CutProbe(kafka, isolation, /* skipsMoveTombstones= */ true)) {
      return growths.stream()
          .anyMatch(
              growth ->
                  !growth.hasCut() || probe.unread(commits, CutProbe.cutOf(growth)).isPresent());
    }
  }
}
