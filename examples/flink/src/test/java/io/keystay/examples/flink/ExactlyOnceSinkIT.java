package io.keystay.examples.flink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.Base;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Member;
import io.keystay.testkit.Relay;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Test;

/**
 * Flink's exactly-once sink takes another producer at each checkpoint, and keeps a transaction open
 * across the pause. It is tested here because it needs this module's version of the Kafka client.
 */
class ExactlyOnceSinkIT {
  private static final int KEYS = 50;
  private static final int FROM = 4;
  private static final int TO = 6;

  private final Broker broker = Broker.shared();
  private final String topic = broker.createTopic(broker.uniqueName("totals"), FROM);

  @Test
  void cutover_underTheSink_keepsOrderForAGatedAndAWaitedForGroup() throws Exception {
    TopicAdoption.of(topic).withBase(Base.of(FROM)).execute(broker.clientConfig());
    var bytes = new ByteArrayDeserializer();
    var gated = new Reader(new GatedConsumer<>(config("read_committed"), bytes, bytes));
    var plain = new Reader(new KafkaConsumer<>(config("read_uncommitted"), bytes, bytes));
    try (Member first = gated.member;
        Member second = plain.member;
        var cluster = FlinkCluster.start(1);
        FlinkJob job = cluster.submit(job(cluster))) {
      job.await("records", () -> gated.roundsOfEveryKey() > 0 && plain.roundsOfEveryKey() > 0);

      TopicGrowth.of(topic, TO)
          .waitingFor(Duration.ofSeconds(3))
          .plan(broker.clientConfig())
          .execute(GrowthListener.NONE);

      long goal = plain.roundsOfEveryKey() + 50;
      job.await(
          "more rounds", () -> gated.roundsOfEveryKey() > goal && plain.roundsOfEveryKey() > goal);
    }
    assertThat(List.of(gated, plain))
        .allSatisfy(
            reader -> {
              assertThat(reader.outOfSequence).isEmpty();
              assertThat(reader.partitions).hasSize(TO);
            });
  }

  private Map<String, Object> config(String isolation) {
    Map<String, Object> config = broker.clientConfig();
    config.putAll(
        Map.of(
            "group.id",
            topic + isolation,
            "isolation.level",
            isolation,
            "auto.offset.reset",
            "earliest"));
    config.putAll(
        Map.of(
            "auto.commit.interval.ms", 300, "metadata.max.age.ms", 500, "fetch.max.wait.ms", 50));
    return config;
  }

  private StreamExecutionEnvironment job(FlinkCluster cluster) {
    var config = cluster.jobConfig(FlinkCluster.checkpointEvery("1s"));
    var env = StreamExecutionEnvironment.getExecutionEnvironment(config).setParallelism(1);
    var settings = new Properties();
    settings.putAll(Relay.COORDINATED);
    settings.setProperty("metadata.max.age.ms", "1000");
    settings.setProperty("transaction.timeout.ms", "600000");
    env.fromSequence(0, Integer.MAX_VALUE)
        .sinkTo(
            KafkaSink.<Long>builder()
                .setBootstrapServers(broker.bootstrapServers())
                .setKafkaProducerConfig(settings)
                .setRecordSerializer(new Rounds(topic))
                .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                .setTransactionalIdPrefix(topic)
                .build());
    return env;
  }

  /** Gives each key the numbers from 0, slowly. */
  private record Rounds(String topic) implements KafkaRecordSerializationSchema<Long> {
    @Override
    public ProducerRecord<byte[], byte[]> serialize(
        Long number, KafkaSinkContext context, Long timestamp) {
      LockSupport.parkNanos(1_000_000);
      var entry = new Entry("key-" + number % KEYS, "sink", number / KEYS);
      return new ProducerRecord<>(
          topic, entry.key().getBytes(UTF_8), entry.toString().getBytes(UTF_8));
    }
  }

  /** A group of one that lags in the old partitions, and notes each gap or step back. */
  private final class Reader {
    final Map<String, Long> latest = new ConcurrentHashMap<>();
    final Set<String> outOfSequence = ConcurrentHashMap.newKeySet();
    final Set<Integer> partitions = ConcurrentHashMap.newKeySet();
    final Member member;

    Reader(Consumer<byte[], byte[]> consumer) {
      member = Member.start(consumer, topic, this::take);
      member.stall(partition -> partition < FROM && System.currentTimeMillis() % 2_000 < 1_500);
    }

    long roundsOfEveryKey() {
      member.check();
      return latest.size() < KEYS ? 0 : Collections.min(latest.values());
    }

    private void take(ConsumerRecord<byte[], byte[]> record) {
      Entry entry = Entry.parse(record.value());
      partitions.add(record.partition());
      if (entry.sequence() != latest.getOrDefault(entry.key(), -1L) + 1) {
        outOfSequence.add(entry.key());
      }
      latest.put(entry.key(), entry.sequence());
    }
  }
}
