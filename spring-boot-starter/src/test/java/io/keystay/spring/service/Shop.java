package io.keystay.spring.service;

import static org.springframework.kafka.support.KafkaHeaders.GROUP_ID;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.annotation.DltHandler;
import org.springframework.kafka.annotation.EnableKafkaStreams;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.ContainerCustomizer;
import org.springframework.kafka.config.StreamsBuilderFactoryBeanConfigurer;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.util.backoff.FixedBackOff;

/** An ordinary Boot application that knows nothing of Keystay, with a profile for each style. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
class Shop {
  private static final FixedBackOff ONE_RETRY = new FixedBackOff(0, 1);

  record Log(BiConsumer<String, String> heard, Set<String> tried) {
    Log(BiConsumer<String, String> heard) {
      this(heard, ConcurrentHashMap.newKeySet());
    }

    void add(String listener, String value) {
      heard.accept(listener, value);
    }

    void failIfPoison(String value) {
      if (value.startsWith("poison")) {
        throw new IllegalStateException(value);
      }
    }

    void failOnceIfPoison(String value) {
      if (tried.add(value)) {
        failIfPoison(value);
      }
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Profile("plain")
  static class Plain {
    @Autowired Log log;

    @KafkaListener(id = "plain", groupId = "${topic}-plain", topics = "${topic}")
    void listen(String value) {
      log.add("plain", value);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Profile("own-settings")
  static class OwnSettings {
    @Autowired Log log;

    @KafkaListener(
        id = "cache",
        groupId = "${topic}-cache",
        topics = "${topic}",
        properties = "keystay.gate.enabled=false")
    void ungated(String value) {
      log.add("cache", value);
    }

    @KafkaListener(
        id = "range",
        groupId = "${topic}-range",
        topics = "${topic}",
        properties =
            "partition.assignment.strategy=org.apache.kafka.clients.consumer.RangeAssignor")
    void ownAssignor(String value) {
      log.add("range", value);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Profile("listeners")
  static class Listeners {
    @Autowired Log log;

    @KafkaListener(id = "RECORD", groupId = "${topic}.RECORD", topics = "${topic}")
    @KafkaListener(id = "BATCH", groupId = "${topic}.BATCH", topics = "${topic}")
    @KafkaListener(id = "TIME", groupId = "${topic}.TIME", topics = "${topic}")
    @KafkaListener(id = "COUNT", groupId = "${topic}.COUNT", topics = "${topic}")
    @KafkaListener(id = "COUNT_TIME", groupId = "${topic}.COUNT_TIME", topics = "${topic}")
    @KafkaListener(
        id = "new-protocol",
        groupId = "${topic}.new-protocol",
        topics = "${topic}",
        properties = "group.protocol=consumer")
    void listen(String value, @Header(GROUP_ID) String group) {
      log.add(group.split("\\.", 2)[1], value);
    }

    @KafkaListener(id = "MANUAL", groupId = "${topic}.MANUAL", topics = "${topic}")
    @KafkaListener(
        id = "MANUAL_IMMEDIATE",
        groupId = "${topic}.MANUAL_IMMEDIATE",
        topics = "${topic}")
    void acknowledge(String value, @Header(GROUP_ID) String group, Acknowledgment acknowledgment) {
      listen(value, group);
      acknowledgment.acknowledge();
    }

    @KafkaListener(id = "list", groupId = "${topic}.list", topics = "${topic}", batch = "true")
    void listenToBatches(List<String> values) {
      values.forEach(value -> log.add("list", value));
    }

    @KafkaListener(id = "seeking", groupId = "${topic}.seeking", topics = "${topic}")
    void succeedOnRetry(String value) {
      log.failOnceIfPoison(value);
      log.add("seeking", value);
    }

    @KafkaListener(id = "dead", groupId = "${topic}.dead", topics = "${topic}")
    @KafkaListener(id = "dead-by-key", groupId = "${topic}.dead-by-key", topics = "${topic}")
    void giveUp(String value, @Header(GROUP_ID) String group) {
      listen(value, group);
      log.failIfPoison(value);
    }

    @Bean
    ContainerCustomizer<Object, Object, ConcurrentMessageListenerContainer<Object, Object>> byId(
        KafkaTemplate<?, ?> template) {
      var recoverer =
          new DeadLetterPublishingRecoverer(
              template, (record, failure) -> new TopicPartition(record.topic() + "-dead", -1));
      return container -> {
        String id = container.getListenerId();
        Stream.of(AckMode.values())
            .filter(mode -> mode.name().equals(id))
            .forEach(container.getContainerProperties()::setAckMode);
        container.getContainerProperties().setAckCount(7);
        container.getContainerProperties().setAckTime(300);
        if (Set.of("seeking", "dead", "dead-by-key").contains(id)) {
          container.setCommonErrorHandler(
              new DefaultErrorHandler(
                  id.equals("dead-by-key")
                      ? recoverer
                      : new DeadLetterPublishingRecoverer(template),
                  ONE_RETRY));
        }
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Profile("listeners")
  static class RetryTopics {
    @Autowired Log log;

    @RetryableTopic(attempts = "2", dltTopicSuffix = "-failed")
    @KafkaListener(id = "retryable", groupId = "${topic}.retryable", topics = "${topic}")
    void listen(String value) {
      log.add("retryable", value);
      log.failIfPoison(value);
    }

    @DltHandler
    void failed(String value) {
      log.add("failed", value);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Profile("transactions")
  static class Transactions {
    @Autowired Log log;
    @Autowired KafkaTemplate<String, String> template;

    @Value("${topic}-out")
    String output;

    @KafkaListener(id = "forward", groupId = "${topic}.forward", topics = "${topic}")
    void forward(String value) {
      template.send(output, "all", value).join();
      log.failOnceIfPoison(value);
      log.add("forward", value);
    }

    @Bean
    static DefaultAfterRollbackProcessor<Object, Object> afterRollback() {
      return new DefaultAfterRollbackProcessor<>(ONE_RETRY);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Profile("streams")
  @EnableKafkaStreams
  static class Streams {
    @Bean
    KStream<String, String> topology(StreamsBuilder builder, @Value("${topic}") String topic) {
      var text = Serdes.String();
      KStream<String, String> input = builder.stream(topic + "-in", Consumed.with(text, text));
      input.to(topic, Produced.with(text, text));
      input
          .groupByKey()
          .windowedBy(TimeWindows.ofSizeAndGrace(Duration.ofHours(1), Duration.ofHours(1)))
          .count(Materialized.as(Materialized.StoreType.IN_MEMORY))
          .toStream()
          .to(
              topic + "-counts",
              Produced.with(
                  WindowedSerdes.timeWindowedSerdeFrom(String.class, 3_600_000), Serdes.Long()));
      return input;
    }

    @Bean
    static StreamsBuilderFactoryBeanConfigurer ownCustomizer(Log log) {
      return factory -> {
        factory.setLeaveGroupOnClose(true);
        factory.setKafkaStreamsCustomizer(streams -> log.add("customizer", "called"));
      };
    }
  }
}
