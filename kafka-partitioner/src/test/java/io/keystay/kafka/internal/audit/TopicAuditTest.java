package io.keystay.kafka.internal.audit;

import static io.keystay.kafka.internal.audit.ClientHash.CRC32;
import static io.keystay.kafka.internal.audit.ClientHash.MURMUR2;
import static io.keystay.kafka.internal.audit.Samples.crc32;
import static io.keystay.kafka.internal.audit.Samples.keystay;
import static io.keystay.kafka.internal.audit.Samples.stock;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.Base;
import io.keystay.kafka.internal.control.Stamp;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TopicAuditTest {
  @ParameterizedTest
  @ValueSource(ints = {2, 12, 64, 500})
  void findings_oneClient(int partitions) {
    TopicAudit java = new Samples(partitions).write(2_000, stock(partitions)).audit();
    TopicAudit librdkafka = new Samples(partitions).write(2_000, crc32(partitions)).audit();

    assertThat(writers(java)).containsExactly(new Writer.Modulo(MURMUR2, partitions));
    assertThat(java.alternatives()).isEmpty();
    assertThat(java.adoptionBase()).contains(Base.of(partitions));
    assertThat(writers(librdkafka)).containsExactly(new Writer.Modulo(CRC32, partitions));
    assertThat(librdkafka.adoptionBase()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 12, 500})
  void findings_unsignedMurmur2_isNamed(int partitions) {
    TopicAudit audit =
        new Samples(partitions)
            .write(2_000, key -> Integer.remainderUnsigned(Utils.murmur2(key), partitions))
            .audit();

    assertThat(writers(audit))
        .containsExactly(new Writer.Modulo(ClientHash.MURMUR2_UNSIGNED, partitions));
    assertThat(audit.adoptionBase()).isEmpty();
  }

  /** The hashes are those that KafkaJS 2.2.4 computes. */
  @ParameterizedTest
  @CsvSource({
    "'', 275646684",
    "a, 1337597815",
    "ab, 461407235",
    "abc, 1545667907",
    "abcd, 7668264",
    "user-12345, 258828504",
    "Zoë 鍵, 1321579402",
    "354afe16-939a-4ea8-8e17-8bb0840b6886, 997442279"
  })
  void clientHash_kafkaJsLegacy_isTheClients(String key, long hash) {
    assertThat(ClientHash.KAFKAJS_LEGACY.of(new SampledKey(key.getBytes(UTF_8), 0)))
        .isEqualTo(hash);
  }

  @Test
  void findings_recordedTopicWithUnusedPartitions_isJudgedOnThoseInUse() {
    TopicAudit audit = Samples.recorded("6", 6, 9).write(1_000, stock(6)).audit();

    assertThat(writers(audit)).containsExactly(new Writer.Modulo(MURMUR2, 6));
    assertThat(audit.adoptionBase()).contains(Base.of(6));
  }

  @Test
  void adoptionBase_oneStampedRecord_isCertain() {
    Samples topic = new Samples(8).write(1, keystay("6", 8));
    assertThat(topic.audit().isCertain()).isFalse();

    TopicAudit audit = topic.stamp(new Stamp(6, 8, false, 0)).write(1, keystay("6", 8)).audit();

    assertThat(audit.adoptionBase()).contains(Base.of(6));
    assertThat(audit.isCertain()).isTrue();
  }

  @Test
  void findings_keystay_recoversEveryBase() {
    for (int partitions = 2; partitions <= 16; partitions++) {
      for (int count = 0; count < partitions; count++) {
        Base base = count == 0 ? Base.NEW : Base.of(count);
        TopicAudit audit =
            new Samples(partitions).write(1_000, keystay(base.toString(), partitions)).audit();

        assertThat(writers(audit)).as("%d", partitions).containsExactly(new Writer.Keystay(base));
        assertThat(audit.adoptionBase()).contains(base);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "new, 4, 8, 12, 2000",
    "new, 4, 8, 12, 30",
    "6, 6, 7, 12, 2000",
    "12, 12, 12, 13, 40",
    "12, 12, 16, 24, 30",
    "2, 2, 3, 4, 2000",
    "100, 100, 150, 200, 2000"
  })
  void findings_keystayThroughGrowths_isOneWriter(
      String base, int first, int second, int last, int sinceLast) {
    TopicAudit audit =
        new Samples(last)
            .write(2_000, keystay(base, first))
            .write(2_000, keystay(base, second))
            .write(sinceLast, keystay(base, last))
            .audit();

    assertThat(writers(audit)).containsExactly(new Writer.Keystay(Base.parse(base)));
    assertThat(audit.unexplained()).isZero();
    assertThat(audit.adoptionBase()).contains(Base.parse(base));
  }

  @ParameterizedTest
  @CsvSource({"12, 13", "6, 12"})
  void findings_stockThroughAGrowth_adoptsThePresentCount(int before, int after) {
    TopicAudit audit =
        new Samples(after).write(2_000, stock(before)).write(1_000, stock(after)).audit();

    assertThat(writers(audit))
        .containsExactlyInAnyOrder(
            new Writer.Modulo(MURMUR2, before), new Writer.Modulo(MURMUR2, after));
    assertThat(audit.adoptionBase()).contains(Base.of(after));
  }

  @ParameterizedTest
  @ValueSource(ints = {5, 200, 5_000})
  void findings_grownFromOnePartition_explainsTheOldRecords(int since) {
    TopicAudit byHand = new Samples(12).write(20_000, stock(1)).write(since, stock(12)).audit();

    assertThat(writers(byHand))
        .containsExactlyInAnyOrder(new Writer.Modulo(MURMUR2, 1), new Writer.Modulo(MURMUR2, 12));
    assertThat(byHand.adoptionBase()).contains(Base.of(12));
    for (String base : List.of("new", "1")) {
      TopicAudit audit =
          new Samples(12).write(20_000, stock(1)).write(since, keystay(base, 12)).audit();

      assertThat(writers(audit)).containsExactly(new Writer.Keystay(Base.parse(base)));
      assertThat(audit.adoptionBase()).contains(Base.parse(base));
    }
  }

  @Test
  void findings_grownFromOnePartitionUnderAnotherClient_namesOnlyThatClient() {
    TopicAudit audit = new Samples(12).write(20_000, crc32(1)).write(200, crc32(12)).audit();

    assertThat(writers(audit))
        .containsExactly(new Writer.Modulo(CRC32, 12), new Writer.Modulo(CRC32, 1));
    assertThat(audit.adoptionBase()).isEmpty();
  }

  @Test
  void alternatives_keysOnlyInNewPartitions_listsTheOtherBases() {
    TopicAudit audit = new Samples(8).skipPartitionsBelow(4).write(50, keystay("4", 8)).audit();

    assertThat(Stream.concat(writers(audit).stream(), audit.alternatives().stream()))
        .map(writer -> ((Writer.Keystay) writer).base().partitions())
        .containsExactly(1, 2, 3, 4);
  }

  @Test
  void findings_producerThatChoosesPartitionZero_isNoEarlierCount() {
    TopicAudit audit = new Samples(12).write(2_000, stock(12)).write(500, key -> 0).audit();

    assertThat(writers(audit)).containsExactly(new Writer.Modulo(MURMUR2, 12));
    assertThat(audit.adoptionBase()).isEmpty();
  }

  /** A topic grows by hand or starts new, then grows under Keystay, with any traffic between. */
  @Test
  void adoptionBase_anyHistory_isThatOfItsProducers() {
    for (int seed = 0; seed < 150; seed++) {
      var random = new Random(seed);
      int[] counts = random.ints(1, 25).distinct().limit(1 + random.nextInt(4)).sorted().toArray();
      int byHand = random.nextInt(counts.length + 1);
      Base base = byHand == 0 ? Base.NEW : Base.of(counts[byHand - 1]);
      var topic = new Samples(counts[counts.length - 1]);
      int[] records = random.ints(counts.length, 0, 3).map(i -> 300 << (2 * i)).toArray();
      for (int i = 0; i < counts.length; i++) {
        topic.write(
            records[i], i < byHand ? stock(counts[i]) : keystay(base.toString(), counts[i]));
      }

      TopicAudit audit = topic.audit();

      // On one partition, every placement is Kafka's default.
      assertThat(audit.adoptionBase())
          .as("seed %d", seed)
          .contains(counts[counts.length - 1] == 1 ? Base.of(1) : base);
      assertThat(audit.unexplained()).as("seed %d", seed).isZero();
    }
  }

  @Test
  void findings_grownByHandThenAdoptedAndGrown_namesTheLaterCountAsTheBase() {
    TopicAudit audit =
        new Samples(17)
            .write(4_800, stock(6))
            .write(1_200, stock(13))
            .write(300, keystay("13", 17))
            .audit();

    assertThat(writers(audit))
        .containsExactly(new Writer.Keystay(Base.of(13)), new Writer.Modulo(MURMUR2, 6));
    assertThat(audit.alternatives()).isEmpty();
  }

  @Test
  void alternatives_noKeyNearTheBaseSinceTheGrowth_listsTheNextBase() {
    Samples topic = new Samples(24).write(2_000, stock(12));

    TopicAudit audit = topic.skipPartitionsBelow(13).write(20, keystay("12", 24)).audit();

    assertThat(audit.adoptionBase()).contains(Base.of(12));
    assertThat(audit.alternatives()).containsExactly(new Writer.Keystay(Base.of(13)));
  }

  @Test
  void findings_mix_namesEachWriterAndNoBase() {
    TopicAudit audit =
        new Samples(12)
            .write(5_000, stock(12))
            .write(500, keystay("new", 12))
            .write(50, crc32(12))
            .audit();

    assertThat(writers(audit))
        .containsExactly(
            new Writer.Modulo(MURMUR2, 12),
            new Writer.Keystay(Base.NEW),
            new Writer.Modulo(CRC32, 12));
    assertThat(audit.adoptionBase()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 12, 500})
  void findings_randomPartitions_inventsNoWriter(int partitions) {
    var random = new Random(partitions);
    TopicAudit audit =
        new Samples(partitions).write(5_000, key -> random.nextInt(partitions)).audit();

    assertThat(audit.findings()).isEmpty();
    assertThat(audit.unexplained()).isEqualTo(5_000);
    assertThat(audit.adoptionBase()).isEmpty();
  }

  private static List<Writer> writers(TopicAudit audit) {
    return audit.findings().stream().map(TopicAudit.Finding::writer).toList();
  }
}
