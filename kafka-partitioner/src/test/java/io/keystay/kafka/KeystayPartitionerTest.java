package io.keystay.kafka;

import static io.keystay.kafka.KeystayConfig.BASE_PARTITIONS_CONFIG;
import static io.keystay.kafka.KeystayConfig.BOUNDED_TOPICS_CONFIG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.keystay.testkit.Await;
import io.keystay.testkit.Clusters;
import io.keystay.testkit.KeyStreams;
import io.keystay.testkit.Routing;
import io.keystay.testkit.Threads;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeystayPartitionerTest {
  private static final String TOPIC = "orders";
  private static final Cluster TWELVE = Clusters.of(TOPIC, 12);
  private static final List<String> KEYS = KeyStreams.uniform(1_000, 2_000, 1);
  private static final byte[] VALUE = new byte[100];
  private static final MBeanServer JMX = ManagementFactory.getPlatformMBeanServer();

  private final List<KeystayPartitioner> opened = new ArrayList<>();

  @AfterEach
  void close() {
    opened.forEach(KeystayPartitioner::close);
  }

  @ParameterizedTest
  @ValueSource(strings = {"new", "12", "8"})
  void keyed_leadersLost_noKeyMoves(String base) {
    var partitioner = partitioner(BASE_PARTITIONS_CONFIG, base);
    var placement = Placement.of(Base.parse(base), 12);
    Cluster oneLost = Clusters.of(List.of(TOPIC), 12, partition -> partition != 3);
    Cluster allLost = Clusters.of(List.of(TOPIC), 12, partition -> false);

    for (Cluster cluster : List.of(TWELVE, oneLost, allLost)) {
      for (String key : KEYS) {
        assertThat(send(partitioner, bytes(key), cluster))
            .isEqualTo(placement.partitionOf(bytes(key)));
      }
    }
  }

  @Test
  void keyed_tenThousandUpdatesThenADelete_goToOnePartition() {
    var partitioner = partitioner();

    int ofDelete = partitioner.partition(TOPIC, "k", bytes("k"), null, null, TWELVE);

    assertThat(IntStream.range(0, 10_000).map(i -> send(partitioner, bytes("k"), TWELVE)))
        .containsOnly(ofDelete);
    assertThat(partitioner.partition(TOPIC, "k", bytes("k"), null, null, TWELVE))
        .isEqualTo(ofDelete);
  }

  @Test
  void keyed_emptyKey_isAKey() {
    var partitioner = partitioner();

    assertThat(IntStream.range(0, 5_000).map(i -> send(partitioner, new byte[0], TWELVE)))
        .containsOnly(5);
  }

  @Test
  void keyed_topicWithoutABase_failsWithTheLineToPaste() {
    var partitioner = partitioner(BASE_PARTITIONS_CONFIG, "clicks:6");

    assertThatExceptionOfType(ConfigException.class)
        .isThrownBy(() -> send(partitioner, bytes("k"), TWELVE))
        .withMessageContaining("keystay.base.partitions=clicks:6,orders:default")
        .withMessageNotContaining("orders:12");
    assertThat(send(partitioner, null, TWELVE)).isBetween(0, 11);
  }

  @Test
  void keyed_fewerPartitionsThanTheBase_fails() {
    var partitioner = partitioner(BASE_PARTITIONS_CONFIG, "24");

    assertThatExceptionOfType(ConfigException.class)
        .isThrownBy(() -> send(partitioner, bytes("k"), TWELVE))
        .withMessageContainingAll(TOPIC, BASE_PARTITIONS_CONFIG, "base 24");
  }

  @Test
  void keyed_threadsHoldDifferentMetadata_eachGetsItsOwnAnswer() {
    var partitioner = partitioner(BASE_PARTITIONS_CONFIG, "orders:12, *:new");
    Map<String, Base> bases = Map.of(TOPIC, Base.of(12), "clicks", Base.NEW);

    List<Long> wrong =
        Threads.race(
            32,
            thread -> {
              int partitions = 12 + thread % 4;
              String topic = thread % 3 == 0 ? "clicks" : TOPIC;
              Cluster cluster = Clusters.of(bases.keySet(), partitions, partition -> true);
              var placement = Placement.of(bases.get(topic), partitions);
              return KeyStreams.uniform(1_000, 20_000, thread).stream()
                  .map(KeystayPartitionerTest::bytes)
                  .filter(
                      key ->
                          partitioner.partition(topic, key, key, null, null, cluster)
                              != placement.partitionOf(key))
                  .count();
            });

    assertThat(wrong).containsOnly(0L);
  }

  @Test
  void keyed_laggingBrokerReportsTheOldCount_movedKeyStaysMovedUntilTheTopicIsMadeAgain() {
    var partitioner = partitioner();
    Map<String, Uuid> id = Map.of(TOPIC, Uuid.randomUuid());
    byte[] key = bytes("order-31");

    assertThat(send(partitioner, key, Clusters.of(id, 12, partition -> true))).isEqualTo(4);
    assertThat(send(partitioner, key, Clusters.of(id, 13, partition -> true))).isEqualTo(12);
    assertThat(send(partitioner, key, Clusters.of(id, 12, partition -> true))).isEqualTo(12);
    assertThat(send(partitioner, key, Clusters.of(TOPIC, 12))).isEqualTo(4);
  }

  @Test
  void keyed_clientAsksTwiceAndReusesTheKeysArray_getsNoEarlierAnswer() {
    var partitioner = partitioner();
    var buffer = ByteBuffer.allocate(Integer.BYTES);

    for (int id = 0; id < 100; id++) {
      byte[] key = buffer.putInt(0, id).array();
      Cluster refreshed = Clusters.of(TOPIC, 12 + id / 10);
      int home = Placement.of(Base.NEW, 12 + id / 10).partitionOf(key);

      assertThat(
              id % 2 == 0
                  ? sendTwice(partitioner, key, refreshed)
                  : send(partitioner, key, refreshed))
          .isEqualTo(home);
    }
  }

  @Test
  void keyless_staysForAboutABatch_andAvoidsPartitionsWithoutALeader() {
    var partitioner = partitioner("batch.size", "10000");
    Cluster cluster = Clusters.of(List.of(TOPIC), 12, partition -> partition != 3);

    int[] partitions =
        IntStream.range(0, 90_000).map(i -> send(partitioner, null, cluster)).toArray();

    long switches =
        IntStream.range(1, partitions.length)
            .filter(i -> partitions[i] != partitions[i - 1])
            .count();
    assertThat(switches).isBetween(800L, 1_020L); // About 90 records fill a batch.
    assertThat(IntStream.of(partitions).distinct()).hasSize(11).doesNotContain(3);
  }

  @Test
  void keyless_noLeaderAtAll_stillGetsAValidPartition() {
    var partitioner = partitioner("batch.size", "0");
    Cluster cluster = Clusters.of(List.of(TOPIC), 3, partition -> false);

    assertThat(IntStream.range(0, 500).map(i -> send(partitioner, null, cluster)).distinct())
        .containsOnly(0, 1, 2);
  }

  @Test
  void ignoreKeys_set_treatsEveryRecordAsKeyless() {
    var partitioner = partitioner("partitioner.ignore.keys", "true", "batch.size", "1000");

    var routing = Routing.of(nCopies(5_000, "k"), 12, key -> send(partitioner, key, TWELVE));

    assertThat(routing.slotsUsed()).isEqualTo(12);
  }

  @Test
  void keyless_clientAsksTwice_getsOneAnswerAndReachesEveryPartition() {
    var partitioner = partitioner("batch.size", "0");
    Cluster cluster = Clusters.of(TOPIC, 2);

    assertThat(IntStream.range(0, 500).map(i -> sendTwice(partitioner, null, cluster)).distinct())
        .containsOnly(0, 1);
  }

  @Test
  void bounded_clientAsksTwiceForSomePartitions_boundHoldsForRecordsSent() throws JMException {
    var partitioner = partitioner(BOUNDED_TOPICS_CONFIG, TOPIC);
    List<String> keys = KeyStreams.zipf(1.3, 1_000, 60_000, 1);

    // Each record of the celebrity opens a batch, as large records do.
    var routing =
        Routing.of(
            keys,
            12,
            key ->
                new String(key, UTF_8).equals("user-1-0")
                    ? sendTwice(partitioner, key, TWELVE)
                    : send(partitioner, key, TWELVE));

    assertThat(routing.peakOverMean()).isLessThanOrEqualTo(1.25);
    assertThat((long) JMX.getAttribute(metrics(), "Records")).isBetween(60_000L, 60_001L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"new", "12", "8"})
  void bounded_celebrityAcrossMetadataRefreshes_spillsWhileColdKeysStayHome(String base) {
    var partitioner = partitioner(BASE_PARTITIONS_CONFIG, base, BOUNDED_TOPICS_CONFIG, TOPIC);
    var placement = Placement.of(Base.parse(base), 12);
    List<Cluster> refreshes = List.of(TWELVE, Clusters.of(TOPIC, 12));
    int[] loads = new int[12];
    int coldAway = 0;

    for (int i = 0; i < 40_000; i++) {
      Cluster cluster = refreshes.get(i / 10 % 2);
      byte[] key = bytes(i % 2 == 0 ? "celebrity" : "cold-" + i);
      int partition = send(partitioner, key, cluster);
      loads[partition]++;
      coldAway += i % 2 == 1 && partition != placement.partitionOf(key) ? 1 : 0;
    }

    assertThat(IntStream.of(loads).max().orElseThrow()).isLessThan(40_000 / 12 * 5 / 4);
    assertThat(coldAway).isZero();
  }

  @Test
  void metrics_topicGrows_keepCountingAndGoAtClose() throws JMException {
    var partitioner = partitioner(BOUNDED_TOPICS_CONFIG, TOPIC, "client.id", "a=b, \"c\"");
    int away = 0;
    for (int partitions : List.of(12, 13)) {
      Cluster cluster = Clusters.of(TOPIC, partitions);
      int home = Placement.of(Base.NEW, partitions).partitionOf(bytes("k"));
      for (int i = 0; i < 10_000; i++) {
        away += send(partitioner, bytes("k"), cluster) == home ? 0 : 1;
      }
    }

    ObjectName name = metrics();
    assertThat(ObjectName.unquote(name.getKeyProperty("client-id"))).isEqualTo("a=b, \"c\"");
    assertThat(JMX.getAttribute(name, "Records")).isEqualTo(20_000L);
    assertThat(JMX.getAttribute(name, "SpilledRecords")).isEqualTo((long) away);
    assertThat((double) JMX.getAttribute(name, "PeakOverMean")).isBetween(1.05, 1.25);
    partitioner.close();
    assertThat(JMX.isRegistered(name)).isFalse();
  }

  @Test
  void metrics_twoProducersWithOneClientId_bothAppear() throws JMException {
    send(partitioner(BOUNDED_TOPICS_CONFIG, TOPIC), bytes("k"), TWELVE);
    send(partitioner(BOUNDED_TOPICS_CONFIG, TOPIC), bytes("k"), TWELVE);

    assertThat(allMetrics()).hasSize(2);
  }

  @Test
  void memory_thousandsOfShortLivedTopics_forgetsThoseThatLeftTheMetadata() {
    var partitioner = partitioner();
    List<WeakReference<String>> topics = new ArrayList<>();
    List<WeakReference<Uuid>> ids = new ArrayList<>();
    for (int i = 0; i < 5_000; i++) {
      String topic = "job-" + i;
      Cluster cluster = Clusters.of(List.of(TOPIC, topic), 3, partition -> true);
      send(partitioner, bytes("k"), cluster);
      partitioner.partition(topic, null, i % 2 == 0 ? null : VALUE, null, VALUE, cluster);
      ids.add(new WeakReference<>(cluster.topicId(topic)));
      topics.add(new WeakReference<>(topic));
    }

    Await.until(
        "the collection of old topics",
        () -> {
          System.gc();
          return topics.stream().filter(topic -> topic.get() != null).count() <= 1
              && ids.stream().filter(id -> id.get() != null).count() <= 1_100;
        });
  }

  private KeystayPartitioner partitioner(String... namesAndValues) {
    Map<String, Object> settings = new HashMap<>(Map.of(BASE_PARTITIONS_CONFIG, "new"));
    for (int i = 0; i < namesAndValues.length; i += 2) {
      settings.put(namesAndValues[i], namesAndValues[i + 1]);
    }
    var partitioner = new KeystayPartitioner();
    partitioner.configure(settings);
    opened.add(partitioner);
    return partitioner;
  }

  private static int send(KeystayPartitioner partitioner, byte[] key, Cluster cluster) {
    return partitioner.partition(TOPIC, key, key, VALUE, VALUE, cluster);
  }

  /** Does what a 3.x client does for a record that opens a batch. */
  private static int sendTwice(KeystayPartitioner partitioner, byte[] key, Cluster cluster) {
    partitioner.onNewBatch(TOPIC, cluster, send(partitioner, key, cluster));
    return send(partitioner, key, cluster);
  }

  private static ObjectName metrics() throws JMException {
    assertThat(allMetrics()).hasSize(1);
    return allMetrics().iterator().next();
  }

  private static Set<ObjectName> allMetrics() throws JMException {
    return JMX.queryNames(new ObjectName("io.keystay.kafka:topic=" + TOPIC + ",*"), null);
  }

  private static byte[] bytes(String key) {
    return key.getBytes(UTF_8);
  }
}
