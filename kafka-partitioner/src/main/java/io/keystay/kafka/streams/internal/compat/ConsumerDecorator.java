package io.keystay.kafka.streams.internal.compat;

import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;

/** Puts something round a consumer that Kafka Streams is about to use. */
public interface ConsumerDecorator {
  ConsumerDecorator NONE = (consumer, config) -> consumer;

  /** Returns the consumer to use, given one and the settings that it was made with. */
  Consumer<byte[], byte[]> decorate(Consumer<byte[], byte[]> consumer, Map<String, Object> config);
}
