package io.keystay.flink.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.GrowthRefusedException;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Worker;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A job on KafkaSource checks each key's sequence in its state, while the topic grows to 6. */
class GrowingInputIT {
  private static final int KEYS = 100;
  private static final Duration DISORDER = Duration.ofSeconds(1);

  // The cluster runs in this JVM, and one job at a time.
  private static final Map<String, Long> LATEST = new ConcurrentHashMap<>();
  private static final LongAdder OUT_OF_ORDER = new LongAdder();
  private static final LongAdder LATE = new LongAdder();
  private static final AtomicLong WATERMARK = new AtomicLong();
  private static final AtomicBoolean CRASH = new AtomicBoolean();

  private final Broker broker = Broker.shared();
  private final String topic = broker.createTopic(broker.uniqueName("orders"), 4);
  private final AtomicLong rounds = new AtomicLong();
  private Duration idleness = Duration.ofDays(1);

  @BeforeEach
  void reset() {
    LATEST.clear();
    OUT_OF_ORDER.reset();
    LATE.reset();
    WATERMARK.set(Long.MIN_VALUE);
    TopicAdoption.of(topic).withBase(Base.of(4)).execute(broker.clientConfig());
  }

  @Test
  void unchangedJob_isWaitedFor() throws Exception {
    try (var cluster = FlinkCluster.start(2);
        FlinkJob job = submit(cluster, false, FlinkCluster.checkpointEvery("500ms"))) {
      try (Worker producer = produce()) {
        job.await(
            "a commit",
            () ->
                !Broker.join(
                        broker
                            .admin()
                            .listConsumerGroupOffsets(topic)
                            .partitionsToOffsetAndMetadata())
                    .isEmpty());
        growth().plan(broker.clientConfig()).execute(GrowthListener.NONE);
        awaitMoreRounds();
      }
      assertExact(job);
    }
  }

  /** The job takes no checkpoint during the growth, so a growth that waited for it would fail. */
  @Test
  void gatedJob_isNotWaitedForAndSurvivesACrash() throws Exception {
    // Shorter than the hold, so that the held partitions would let the watermark pass.
    idleness = Duration.ofSeconds(4);
    try (var cluster = FlinkCluster.start(2);
        FlinkJob job = submit(cluster, true)) {
      try (Worker producer = produce()) {
        job.await("records", () -> LATEST.size() == KEYS);
        job.checkpoint();
        job.await("the gate to show", () -> planOrRefusal().contains("has a gate"));
        growth()
            .pausingAtMost(Duration.ofSeconds(8))
            .plan(broker.clientConfig())
            .execute(GrowthListener.NONE);
        awaitMoreRounds();
        long switched = rounds.get();
        job.await("keys that stayed", () -> Collections.max(LATEST.values()) >= switched);
        assertThat(Collections.min(LATEST.values())).as("keys that moved").isLessThan(switched);

        job.awaitRestartAfter(() -> CRASH.getAndSet(true));
        awaitMoreRounds();
      }
      assertExact(job);
    }
  }

  /** The control shows that the checks can fail. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void replayOfAGrownTopic_isInOrderOnlyBehindTheGate(boolean gated) throws Exception {
    try (Worker producer = produce()) {
      growth().plan(broker.clientConfig()).execute(GrowthListener.NONE);
      awaitMoreRounds();
    }
    try (var cluster = FlinkCluster.start(2);
        FlinkJob job = submit(cluster, gated)) {
      if (gated) {
        assertExact(job);
      } else {
        job.await("a record out of order", () -> OUT_OF_ORDER.sum() > 0);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "execution.checkpointing.interval=1s, unaligned.enabled to false",
    "parallelism.default=1, Set execution.checkpointing.interval"
  })
  void gate_thatCouldNotKeepTheOrder_isRefused(String setting, String wayOut) {
    var config =
        FlinkCluster.with(
            new Configuration(), "execution.checkpointing.unaligned.enabled=true", setting);
    var env = StreamExecutionEnvironment.getExecutionEnvironment(config);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> GatedSource.from(env, source(), WatermarkStrategy.noWatermarks(), "x"))
        .withMessageContaining(wayOut);
  }

  private void assertExact(FlinkJob job) {
    long last = rounds.get();
    job.await(
        "every record",
        () -> {
          job.checkpoint();
          return OUT_OF_ORDER.sum() > 0
              || (LATEST.size() == KEYS && Collections.min(LATEST.values()) == last);
        });
    assertThat(OUT_OF_ORDER.sum()).as("records out of order").isZero();
    assertThat(LATE.sum()).as("late records").isZero();
    assertThat(broker.readAll(topic)).anyMatch(record -> record.partition() == 5);
    job.await(
        "event time to catch up",
        () -> {
          job.checkpoint();
          return WATERMARK.get() >= timeOf(last) - DISORDER.toMillis() - 1;
        });
  }

  private TopicGrowth growth() {
    return TopicGrowth.of(topic, 6).waitingFor(Duration.ofSeconds(3));
  }

  private String planOrRefusal() {
    try {
      return growth().waitingFor(Duration.ofMillis(1)).plan(broker.clientConfig()).toString();
    } catch (GrowthRefusedException e) {
      return e.getMessage();
    }
  }

  /** Sends each key the numbers from 1, a round at a time. */
  private Worker produce() {
    Map<String, Object> settings = new HashMap<>(Relay.COORDINATED);
    settings.put("metadata.max.age.ms", 1000);
    return Worker.start(
        "producer",
        running -> {
          try (var producer = broker.producer(settings)) {
            while (running.getAsBoolean()) {
              byte[] round = Long.toString(rounds.get() + 1).getBytes(UTF_8);
              for (int key = 0; key < KEYS; key++) {
                var unused =
                    producer.send(
                        new ProducerRecord<>(topic, ("key-" + key).getBytes(UTF_8), round));
              }
              producer.flush();
              rounds.incrementAndGet();
              LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
            }
          }
        });
  }

  private void awaitMoreRounds() {
    long enough = rounds.get() + 30;
    Await.until("more rounds", () -> rounds.get() >= enough);
  }

  private static long timeOf(long round) {
    return 100 * round;
  }

  private KafkaSource<Tuple2<String, Long>> source() {
    return KafkaSource.<Tuple2<String, Long>>builder()
        .setBootstrapServers(broker.bootstrapServers())
        .setTopics(topic)
        .setGroupId(topic)
        .setProperty("partition.discovery.interval.ms", "500")
        .setDeserializer(new Format())
        .build();
  }

  private FlinkJob submit(FlinkCluster cluster, boolean gated, String... settings)
      throws Exception {
    Configuration config =
        cluster.jobConfig(
            "parallelism.default=2",
            "restart-strategy.type=fixed-delay",
            "restart-strategy.fixed-delay.attempts=1",
            "restart-strategy.fixed-delay.delay=0s");
    var env =
        StreamExecutionEnvironment.getExecutionEnvironment(FlinkCluster.with(config, settings));
    var source = source();
    var watermarks =
        WatermarkStrategy.<Tuple2<String, Long>>forBoundedOutOfOrderness(DISORDER)
            .withIdleness(idleness)
            .withTimestampAssigner((record, unused) -> timeOf(record.f1));
    DataStream<Tuple2<String, Long>> orders;
    if (gated) {
      orders = GatedSource.from(env, source, watermarks, "orders");
    } else {
      orders = env.fromSource(source, watermarks, "orders");
    }
    orders.keyBy(record -> record.f0, Types.STRING).transform("check", Types.VOID, new Check());
    return cluster.submit(env);
  }

  private static final class Format
      implements KafkaRecordDeserializationSchema<Tuple2<String, Long>> {
    private static final long serialVersionUID = 1L;

    @Override
    public void deserialize(
        ConsumerRecord<byte[], byte[]> record, Collector<Tuple2<String, Long>> out) {
      out.collect(
          Tuple2.of(
              new String(record.key(), UTF_8), Long.valueOf(new String(record.value(), UTF_8))));
    }

    @Override
    public TypeInformation<Tuple2<String, Long>> getProducedType() {
      return Types.TUPLE(Types.STRING, Types.LONG);
    }
  }

  /** A lost, repeated or overtaken record breaks a key's sequence. */
  private static final class Check extends AbstractStreamOperator<Void>
      implements OneInputStreamOperator<Tuple2<String, Long>, Void> {
    private static final long serialVersionUID = 1L;

    private long watermark = Long.MIN_VALUE;

    @Override
    public void processElement(StreamRecord<Tuple2<String, Long>> element) throws Exception {
      if (CRASH.getAndSet(false)) {
        throw new IllegalStateException("The test ordered a crash");
      }
      Tuple2<String, Long> record = element.getValue();
      var last = getRuntimeContext().getState(new ValueStateDescriptor<>("last", Types.LONG));
      OUT_OF_ORDER.add(record.f1 == Objects.requireNonNullElse(last.value(), 0L) + 1 ? 0 : 1);
      LATE.add(element.getTimestamp() <= watermark ? 1 : 0);
      last.update(record.f1);
      LATEST.put(record.f0, record.f1);
    }

    @Override
    public void processWatermark(org.apache.flink.streaming.api.watermark.Watermark mark) {
      watermark = mark.getTimestamp();
      WATERMARK.set(watermark);
    }
  }
}
