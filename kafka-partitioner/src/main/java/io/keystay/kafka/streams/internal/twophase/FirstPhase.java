package io.keystay.kafka.streams.internal.twophase;

import static java.util.Objects.requireNonNull;

import io.keystay.kafka.streams.internal.compat.CommitHook;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.StoreBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Turns a stream's records into parts, and brings those to their keys' homes.
 *
 * <p>Spreading a hot key pays only if adding a record costs more than sending it elsewhere. So the
 * task that reads a record adds it on the spot while that is cheap, and writes the parts straight
 * to the merge topic. Otherwise it sends the record through the spread topic, with bounded load.
 *
 * <p>Streams numbers the nodes that have no name, and names stores after those numbers. This takes
 * the same seven numbers as every release before, or an application's later stores would be lost. A
 * named processor takes none.
 */
public final class FirstPhase<K, V, A> {
  private final Aggregation<K, V, A> aggregation;
  private final Serde<K> keys;
  private final Serde<V> values;
  private final Duration maxDelay;

  /** Known once a task has started, which is before any part is written. */
  private volatile String mergeTopic = "";

  public FirstPhase(
      Aggregation<K, V, A> aggregation, Serde<K> keys, Serde<V> values, Duration maxDelay) {
    this.aggregation = aggregation;
    this.keys = keys;
    this.values = values;
    this.maxDelay = maxDelay;
  }

  /** Returns the parts of the input, read from the merge topic. */
  @SuppressWarnings("unchecked") // Each child of the first node is sent only its own kind of value.
  public KStream<K, A> parts(KStream<K, V> input, double loadFactor) {
    KStream<K, ?> local =
        input.process(
            withHook("-keystay-local-parts", Local::new), named("-pre-aggregate-locally"));
    // With no partitioner, Streams would place windowed keys otherwise than the repartition does.
    ((KStream<K, A>) local)
        .to(
            (key, part, context) -> mergeTopic,
            Produced.with(keys, aggregation.serde(), new ByProducer<>()).withName(localSink()));
    return ((KStream<K, V>) local)
        .process(FirstPhase::<K, V>passOn, Named.as(spill()))
        .repartition(
            Repartitioned.with(keys, values)
                .withName(aggregation.spreadName())
                .withStreamPartitioner(new SpillingPartitioner<>(keys.serializer(), loadFactor)))
        .process(withHook("-keystay-parts", Spread::new), named("-pre-aggregate"))
        .repartition(
            Repartitioned.with(keys, aggregation.serde()).withName(aggregation.mergeName()));
  }

  private Named named(String suffix) {
    return Named.as(aggregation.name() + suffix);
  }

  private String localSink() {
    return aggregation.name() + "-local-parts-sink";
  }

  private String spill() {
    return aggregation.name() + "-spill";
  }

  private <O> ProcessorSupplier<K, V, K, O> withHook(
      String suffix, Function<String, Processor<K, V, K, O>> processors) {
    StoreBuilder<?> hook = CommitHook.builder(aggregation.name() + suffix);
    return new ProcessorSupplier<>() {
      @Override
      public Processor<K, V, K, O> get() {
        return processors.apply(hook.name());
      }

      @Override
      public Set<StoreBuilder<?>> stores() {
        return Set.of(hook);
      }
    };
  }

  private static <K, V> Processor<K, V, K, V> passOn() {
    return new ContextualProcessor<>() {
      @Override
      public void process(Record<K, V> record) {
        context().forward(record);
      }
    };
  }

  /** Adds records into parts, and sends those on before its task commits. */
  private abstract class Combiner<O> extends ContextualProcessor<K, V, K, O> {
    private final String hook;
    private @Nullable Parts<K, V, A> parts;

    /** The name under which a schema registry knows the keys and values. */
    String spreadTopic = "";

    Combiner(String hook) {
      this.hook = hook;
    }

    @Override
    public void init(ProcessorContext<K, O> context) {
      super.init(context);
      spreadTopic = aggregation.spreadTopic(context.applicationId());
      mergeTopic = aggregation.mergeTopic(context.applicationId());
      parts = new Parts<>(aggregation, maxDelay, context, this::send);
      context.<CommitHook>getStateStore(hook).attach(parts, context);
    }

    abstract void send(Record<K, A> part);

    Parts<K, V, A> parts() {
      return requireNonNull(parts);
    }

    byte[] keyBytes(Record<K, V> record) {
      return keys.serializer().serialize(spreadTopic, record.headers(), record.key());
    }
  }

  /** Runs in the task that reads the input. */
  private final class Local extends Combiner<Object> {
    private final CostGauge cost = new CostGauge();

    Local(String hook) {
      super(hook);
    }

    @Override
    public void process(Record<K, V> record) {
      if (record.key() == null || record.value() == null) {
        return;
      }
      boolean timed = cost.wantsSample();
      if (!timed && cost.isExpensive()) {
        context().forward(record, spill());
        return;
      }
      // A part outlives the record, whose objects the processor before may go on to change.
      Headers headers = record.headers();
      byte[] key = keyBytes(record);
      byte[] bytes = values.serializer().serialize(spreadTopic, headers, record.value());
      V value = values.deserializer().deserialize(spreadTopic, headers, bytes);
      long start = timed ? System.nanoTime() : 0;
      parts()
          .add(
              key,
              () -> keys.deserializer().deserialize(spreadTopic, headers, key),
              value,
              record.timestamp());
      if (timed) {
        cost.sample(System.nanoTime() - start);
      }
    }

    @Override
    void send(Record<K, A> part) {
      context().forward(part, localSink());
    }
  }

  /** Runs in the task that reads the spread topic. */
  private final class Spread extends Combiner<A> {
    Spread(String hook) {
      super(hook);
    }

    @Override
    public void process(Record<K, V> record) {
      parts().add(keyBytes(record), record::key, record.value(), record.timestamp());
    }

    @Override
    void send(Record<K, A> part) {
      context().forward(part);
    }
  }

  private static final class ByProducer<K, V> implements StreamPartitioner<K, V> {
    @Override
    @SuppressWarnings("removal") // Still abstract, and the only form before Kafka 4.4.
    public Optional<Set<Integer>> partitions(String topic, K key, V value, int partitions) {
      return Optional.empty();
    }
  }
}
