package io.keystay.kafka.growth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.KeystayPartitioner;
import io.keystay.kafka.Placement;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Traffic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A topic on the shared broker, with a group, a ledger, and short ways to write and grow it. */
public final class LiveTopic {
  public static final List<String> KEYS = Traffic.keys(100);

  public final Broker broker = Broker.shared();
  public final String name = broker.uniqueName("live");
  public final String group = broker.uniqueName("readers");
  public final Ledger ledger = new Ledger();
  public final Base base;
  private int round;

  public LiveTopic(Base base, int partitions) {
    this(base, partitions, Map.of());
  }

  public LiveTopic(Base base, int partitions, Map<String, String> settings) {
    this.base = base;
    broker.createTopic(name, partitions, settings);
  }

  public int home(String key, int partitions) {
    return Placement.of(base, partitions).partitionOf(key.getBytes(UTF_8));
  }

  /** Returns the keys that move when the topic grows. */
  public List<String> moved(int from, int to) {
    return KEYS.stream().filter(key -> home(key, from) != home(key, to)).toList();
  }

  /** Returns the settings of a producer that uses Keystay. */
  public Map<String, Object> producerConfig(Map<String, ?> more) {
    Map<String, Object> config = broker.clientConfig();
    config.put("partitioner.class", KeystayPartitioner.class);
    config.put(KeystayConfig.BASE_PARTITIONS_CONFIG, name + ":" + base);
    config.putAll(more);
    return config;
  }

  /** Writes every key once, as a producer would that knows of so many partitions. */
  public void write(int partitions) {
    try (var producer = broker.producer(Map.of())) {
      send(producer, KEYS, partitions).forEach(ledger::acknowledged);
    }
  }

  /** Writes the keys without entering them in the ledger. */
  public List<Entry> send(Producer<byte[], byte[]> producer, List<String> keys, int partitions) {
    round++;
    List<Entry> entries = keys.stream().map(key -> new Entry(key, "test", round)).toList();
    for (Entry entry : entries) {
      byte[] key = entry.key().getBytes(UTF_8);
      byte[] value = entry.toString().getBytes(UTF_8);
      var unused =
          producer.send(new ProducerRecord<>(name, home(entry.key(), partitions), key, value));
    }
    producer.flush();
    return entries;
  }

  /** Returns a request for a timed growth that does not wait for producers. */
  public TopicGrowth growth(int partitions) {
    return TopicGrowth.of(name, base, partitions).allowingUncoordinated().waitingFor(Duration.ZERO);
  }

  public GrowthPlan plan(TopicGrowth growth) {
    return growth.plan(broker.clientConfig());
  }

  /** Grows at once, whether or not the group has committed anything yet. */
  public void grow(int partitions) {
    plan(growth(partitions).allowingUngated(Set.of(group))).execute(GrowthListener.NONE);
  }

  /** Runs a plan, and stops it dead just before one of its steps. */
  public static void killBefore(int step, GrowthPlan plan) {
    GrowthListener killer =
        before(
            step,
            () -> {
              throw new CancellationException();
            });
    assertThatThrownBy(() -> plan.execute(killer)).isInstanceOf(CancellationException.class);
  }

  /** Returns a listener that acts just before one step. */
  public static GrowthListener before(int step, Runnable action) {
    return new GrowthListener() {
      @Override
      public void onStep(int index, String description) {
        if (index == step) {
          action.run();
        }
      }
    };
  }

  /** Returns the index of a plan's last step, which records the cut. */
  public static int cutStep(GrowthPlan plan) {
    return plan.steps().size() - 1;
  }
}
