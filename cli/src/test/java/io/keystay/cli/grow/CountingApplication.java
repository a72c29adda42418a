package io.keystay.cli.grow;

import io.keystay.kafka.streams.KeystayStreams;
import io.keystay.testkit.Await;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;

/** A Kafka Streams application that counts the records of each key of a topic with base 3. */
record CountingApplication(Map<String, Object> clientConfig, String id, String input, Path state) {
  /** Runs until it has processed so many records, and returns their keys' counts. */
  Map<String, Long> process(int records) {
    var properties = new Properties();
    properties.putAll(clientConfig);
    properties.put("application.id", id);
    properties.put("state.dir", state.toString());
    properties.put("keystay.base.partitions", input + ":3");
    properties.put("statestore.cache.max.bytes", 0);
    properties.put("consumer.fetch.max.wait.ms", 20);

    Map<String, Long> counts = new ConcurrentHashMap<>();
    var processed = new AtomicInteger();
    var builder = new StreamsBuilder();
    builder.stream(input, Consumed.with(Serdes.String(), Serdes.ByteArray()))
        .groupByKey()
        .count()
        .toStream()
        .peek(counts::put)
        .foreach((key, count) -> processed.incrementAndGet());

    KafkaStreams streams = KeystayStreams.create(builder.build(), properties);
    try {
      streams.start();
      Await.until(records + " records", () -> processed.get() >= records);
    } finally {
      streams.close(CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
    }
    return counts;
  }
}
