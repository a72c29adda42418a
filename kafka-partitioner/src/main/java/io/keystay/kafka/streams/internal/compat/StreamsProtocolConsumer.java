package io.keystay.kafka.streams.internal.compat;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.internals.AsyncKafkaConsumer;
import org.apache.kafka.clients.consumer.internals.StreamsRebalanceData;
import org.apache.kafka.clients.consumer.internals.StreamsRebalanceListener;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.internals.ConsumerWrapper;
import org.jspecify.annotations.Nullable;

/**
 * Puts a decorator round the main consumer under {@code group.protocol=streams}, where Kafka
 * Streams makes that consumer itself and asks no client supplier.
 *
 * <p>That protocol reports rebalances in tasks, and a decorator expects partitions. So the
 * decorator subscribes with an ordinary listener, and this class translates for it.
 */
public final class StreamsProtocolConsumer extends ConsumerWrapper {
  private static final String DECORATOR_CONFIG = "keystay.internal.consumer.decorator";

  private final Set<TopicPartition> assigned = new HashSet<>();
  private @Nullable Consumer<byte[], byte[]> decorated;
  private @Nullable StreamsRebalanceData topology;
  private @Nullable StreamsRebalanceListener streamsListener;

  /** Creates a wrapper, which Kafka Streams then gives its consumer. */
  public StreamsProtocolConsumer() {}

  /** Returns the settings of an application that apply the decorator. */
  public static Map<String, Object> settings(ConsumerDecorator decorator) {
    return Map.of(
        StreamsConfig.InternalConfig.INTERNAL_CONSUMER_WRAPPER,
        StreamsProtocolConsumer.class,
        StreamsConfig.mainConsumerPrefix(DECORATOR_CONFIG),
        decorator);
  }

  @Override
  public void wrapConsumer(
      AsyncKafkaConsumer<byte[], byte[]> consumer,
      Map<String, Object> config,
      Optional<StreamsRebalanceData> rebalanceData) {
    super.wrapConsumer(consumer, config, rebalanceData);
    topology = rebalanceData.orElseThrow();
    var translating =
        new ConsumerWrapper() {
          @Override
          public void subscribe(Collection<String> topics, ConsumerRebalanceListener listener) {
            consumer.subscribe(topics, new Translator(listener, requireNonNull(streamsListener)));
          }
        };
    translating.wrapConsumer(consumer, config, rebalanceData);
    Map<String, Object> settings = new HashMap<>(config);
    settings.put(ConsumerConfig.GROUP_PROTOCOL_CONFIG, "consumer"); // The nearest that one knows.
    decorated =
        ((ConsumerDecorator) requireNonNull(config.get(DECORATOR_CONFIG)))
            .decorate(translating, settings);
  }

  @Override
  public void subscribe(Collection<String> topics, StreamsRebalanceListener listener) {
    streamsListener = listener;
    decorated().subscribe(topics);
  }

  @Override
  public void unsubscribe() {
    decorated().unsubscribe();
    assigned.clear();
  }

  @Override
  public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
    return decorated().poll(timeout);
  }

  @Override
  public void pause(Collection<TopicPartition> partitions) {
    decorated().pause(partitions);
  }

  @Override
  public void resume(Collection<TopicPartition> partitions) {
    decorated().resume(partitions);
  }

  @Override
  public Set<TopicPartition> paused() {
    return decorated().paused();
  }

  @Override
  public void seek(TopicPartition partition, long offset) {
    decorated().seek(partition, offset);
  }

  @Override
  public void seek(TopicPartition partition, OffsetAndMetadata offset) {
    decorated().seek(partition, offset);
  }

  @Override
  public void seekToBeginning(Collection<TopicPartition> partitions) {
    decorated().seekToBeginning(partitions);
  }

  @Override
  public void seekToEnd(Collection<TopicPartition> partitions) {
    decorated().seekToEnd(partitions);
  }

  @Override
  public void close() {
    decorated().close();
  }

  @Override
  @SuppressWarnings("deprecation") // Still part of the interface.
  public void close(Duration timeout) {
    decorated().close(timeout);
  }

  @Override
  public void close(CloseOptions options) {
    decorated().close(options);
  }

  private Consumer<byte[], byte[]> decorated() {
    return requireNonNull(decorated);
  }

  private final class Translator implements StreamsRebalanceListener {
    private final ConsumerRebalanceListener decorators;
    private final StreamsRebalanceListener streams;

    Translator(ConsumerRebalanceListener decorators, StreamsRebalanceListener streams) {
      this.decorators = decorators;
      this.streams = streams;
    }

    @Override
    public void onTasksAssigned(StreamsRebalanceData.Assignment assignment) {
      try {
        decorators.onPartitionsAssigned(assignment().stream().filter(assigned::add).toList());
      } finally {
        streams.onTasksAssigned(assignment);
      }
    }

    @Override
    public void onTasksRevoked(Set<StreamsRebalanceData.TaskId> tasks) {
      try {
        streams.onTasksRevoked(tasks);
      } finally {
        decorators.onPartitionsRevoked(
            tasks.stream().flatMap(this::partitionsOf).filter(assigned::remove).toList());
      }
    }

    @Override
    public void onAllTasksLost() {
      try {
        streams.onAllTasksLost();
      } finally {
        decorators.onPartitionsLost(List.copyOf(assigned));
        assigned.clear();
      }
    }

    private Stream<TopicPartition> partitionsOf(StreamsRebalanceData.TaskId task) {
      var part = requireNonNull(requireNonNull(topology).subtopologies().get(task.subtopologyId()));
      return Stream.concat(
              part.sourceTopics().stream(), part.repartitionSourceTopics().keySet().stream())
          .map(topic -> new TopicPartition(topic, task.partitionId()));
    }
  }
}
