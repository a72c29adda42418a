package io.keystay.testkit;

import java.util.Map;

/** A running Kafka server, wherever it runs. */
interface Server extends AutoCloseable {
  /** What a lone broker needs, and what makes it quick to start and to form groups. */
  Map<String, String> SINGLE_NODE_SETTINGS =
      Map.of(
          "offsets.topic.replication.factor", "1",
          "offsets.topic.num.partitions", "1",
          "transaction.state.log.replication.factor", "1",
          "transaction.state.log.min.isr", "1",
          "transaction.state.log.num.partitions", "1",
          "group.initial.rebalance.delay.ms", "0",
          "log.cleaner.dedupe.buffer.size", "8388608",
          "log.index.size.max.bytes", "262144",
          "auto.create.topics.enable", "false");

  String bootstrapServers();

  @Override
  void close();
}
