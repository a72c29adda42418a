package io.keystay.kafka.gate;

import static io.keystay.kafka.growth.LiveTopic.KEYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.LiveTopic;
import io.keystay.testkit.Await;
import io.keystay.testkit.Ledger.Entry;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;

/** The gate round a consumer that Spring makes, in a listener container on its defaults. */
@Execution(CONCURRENT)
class SpringContainerIT {
  private final LiveTopic topic = new LiveTopic(Base.NEW, 2);
  private final Map<String, Object> config = topic.broker.clientConfig();
  private final Queue<Entry> heard = new ConcurrentLinkedQueue<>();
  private KafkaMessageListenerContainer<String, String> container;

  SpringContainerIT() {
    config.put("key.deserializer", StringDeserializer.class);
    config.put("value.deserializer", StringDeserializer.class);
    config.put("auto.offset.reset", "earliest");
    config.put("max.poll.records", 10);
  }

  @AfterEach
  void stop() {
    container.stop();
  }

  @Test
  void listener_replaysAGrownTopic_hearsEveryKeyInOrder() {
    for (int round = 0; round < 5; round++) {
      topic.write(2);
    }
    topic.grow(3);
    topic.write(3);

    start();

    Await.until("every record", () -> heard.size() == 6 * KEYS.size());
    assertThat(topic.ledger.reorderedKeys()).isEmpty();
  }

  @Test
  void listener_misplacedRecord_stopsUntilRestartedWithWarn() {
    topic.grow(3);
    start();
    topic.write(3);
    Await.until("the well-placed records", () -> topic.ledger.missing().isEmpty());
    Entry late;
    try (var producer = topic.broker.producer(Map.of())) {
      late = topic.send(producer, List.of(topic.moved(2, 3).get(0)), 2).get(0);
    }
    topic.write(3);

    Await.until("the container to stop", () -> !container.isRunning());
    assertThat(container.isInExpectedState()).isFalse();
    assertThat(heard).doesNotContain(late);

    config.put(GateConfig.ON_MISPLACED_CONFIG, "warn");
    start();

    Await.until("every record", () -> heard.contains(late) && topic.ledger.missing().isEmpty());
    assertThat(GateMetrics.of(topic.group + "-warn").getMisplacedRecords()).isOne();
  }

  private void start() {
    var factory = new DefaultKafkaConsumerFactory<String, String>(config);
    factory.addPostProcessor(
        consumer -> GatedConsumer.wrap(consumer, factory.getConfigurationProperties()));
    var properties = new ContainerProperties(topic.name);
    properties.setGroupId(topic.group);
    properties.setClientId(
        topic.group + "-" + config.getOrDefault(GateConfig.ON_MISPLACED_CONFIG, "fail"));
    properties.setMessageListener(
        (MessageListener<String, String>)
            record -> {
              topic.ledger.delivered(Entry.parse(record.value()));
              heard.add(Entry.parse(record.value()));
            });
    container = new KafkaMessageListenerContainer<>(factory, properties);
    container.start();
  }
}
