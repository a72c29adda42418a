package io.keystay.kafka.gate;

import static io.keystay.kafka.gate.FakeWatch.TOPIC;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.Stamp;
import io.keystay.testkit.Await;
import io.keystay.testkit.Traffic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The gate round a mock consumer that resets to the latest offset, on a topic that grows 2 to 3.
 */
class GateTest {
  private static final String GROUP = "dummy.group.id";
  private static final List<TopicPartition> ALL = Topics.partitions(TOPIC, 3);
  private static final List<TopicPartition> OLD = ALL.subList(0, 2);
  private static final TopicPartition ADDED = ALL.get(2);
  private static final GrowthRecord BEGUN = GrowthRecord.hold(TOPIC, "id", "new", 2, 3);

  /** Each old partition has two records before this cut. */
  private static final GrowthRecord CUT = BEGUN.withCut(List.of(2L, 2L), List.of());

  private static final String MOVED = key(0, 2);

  private final FakeWatch watch = new FakeWatch();
  private final LogConsumer mock = new LogConsumer();
  private final Map<String, Object> config = new HashMap<>();
  private Function<byte[], String> deserializer = key -> new String(key, UTF_8);
  private Consumer<String, String> consumer;

  GateTest() {
    OLD.forEach(old -> List.of(1, 2).forEach(n -> write(old.partition())));
    watch.show(3, 3, CUT);
  }

  @AfterEach
  void close() {
    if (consumer != null) {
      consumer.close();
    }
  }

  @Test
  void poll_addedPartition_isHeldUntilTheVerdictWhileOthersFlow() {
    commit(0, 0);
    write(2);
    subscribe(ALL);

    assertThat(poll()).containsExactly("0@0", "0@1", "1@0", "1@1");
    assertThat(poll()).isEmpty();
    assertThat(watch.report.held()).containsExactly(ADDED);
    watch.holds.get(ADDED).end(0);

    assertThat(poll()).containsExactly("2@0");
  }

  @Test
  void poll_partitionComesBackInARebalance_isJudgedAnew() {
    commit(2, 2, 0);
    subscribe(ALL);
    watch.holds.get(ADDED).end(0);
    poll();

    mock.revokeAll();
    mock.rebalance(ALL);
    write(2);

    assertThat(poll()).isEmpty();
    assertThat(watch.holds.get(ADDED).isOver()).isFalse();
  }

  @Test
  void poll_partitionWithNoCommitComesBackInARebalance_skipsNothing() {
    watch.show(2, 2);
    subscribe(OLD);
    pollThroughChores();

    mock.revokeAll();
    write(0);
    mock.rebalance(OLD);

    assertThat(poll()).containsExactly("0@2");
  }

  @Test
  void poll_controlTopicOutOfReach_deliversNothingUntilItIsBack() {
    commit(0, 0);
    watch.failure = new TimeoutException("no leader");
    assertThatThrownBy(() -> subscribe(OLD)).isSameAs(watch.failure);

    assertThatThrownBy(this::poll).isSameAs(watch.failure);
    assertThat(mock.paused()).containsAll(OLD);
    watch.failure = null;

    assertThat(poll()).hasSize(4);
  }

  @Test
  void poll_growthTakesOverAPartitionThatIsOpen_holdsIt() {
    watch.show(3, 3);
    commit(2, 2, 0);
    subscribe(ALL);
    poll();

    watch.show(3, 3, BEGUN.byCutover("run"));
    write(2);

    assertThat(poll()).isEmpty();
    assertThat(watch.report.held()).containsExactly(ADDED);
  }

  @Test
  void poll_partitionAddedByHand_startsAtItsBeginning() {
    watch.show(3, 2);
    commit(2, 2);
    write(2);
    subscribe(ALL);

    assertThat(poll()).containsExactly("2@0");
  }

  @Test
  void poll_quietPartitionThatIsOlderThanTheGroup_followsTheResetPolicy() {
    watch.show(3, 3);
    commit(2, 2);
    write(2);
    subscribe(ALL);

    assertThat(poll()).isEmpty();
    assertThat(consumer.position(ADDED)).isOne();
  }

  @Test
  void poll_heldRecordsExpired_opensAtTheOldestThatIsLeft() {
    holdWhileTwoOfThreeExpire();

    assertThat(poll()).containsExactly("2@2");
  }

  @Test
  void poll_heldRecordsExpiredAndResetsAreRefused_throwsAsKafkaDoes() {
    config.put("auto.offset.reset", "none");
    holdWhileTwoOfThreeExpire();

    assertThatThrownBy(this::poll).isInstanceOf(OffsetOutOfRangeException.class);
  }

  private void holdWhileTwoOfThreeExpire() {
    commit(2, 2, 0);
    List.of(1, 2, 3).forEach(n -> write(2));
    subscribe(ALL);
    poll();
    mock.updateBeginningOffsets(Map.of(ADDED, 2L));
    watch.holds.get(ADDED).end(2);
  }

  @Test
  void resume_heldPartition_staysHeld() {
    commit(2, 2, 0);
    write(2);
    subscribe(ALL);

    assertThat(consumer.paused()).isEmpty();
    consumer.resume(ALL);

    assertThat(poll()).isEmpty();
  }

  @Test
  void pause_holdEnds_staysPaused() {
    commit(2, 2, 0);
    write(2);
    subscribe(ALL);
    consumer.pause(List.of(ADDED));
    watch.holds.get(ADDED).end(0);

    assertThat(poll()).isEmpty();
    assertThat(consumer.paused()).containsExactly(ADDED);
    consumer.resume(List.of(ADDED));
    assertThat(poll()).containsExactly("2@0");
  }

  @Test
  void seek_backBeforeTheCut_holdsUntilThisConsumerHasPassedItAgain() {
    commit(2, 2, 1);
    write(2);
    subscribe(ALL);
    watch.holds.get(ADDED).end(0);
    poll();

    consumer.seekToBeginning(ALL);
    watch.holds.get(ADDED).end(0);

    assertThat(poll()).containsExactly("0@0", "0@1", "1@0", "1@1");
    assertThat(poll()).containsExactly("2@0");
  }

  @Test
  void seek_inTheCallersListener_hasTheLastWord() {
    commit(0, 2);
    List.of(1, 2).forEach(n -> write(2));
    wrap();
    consumer.subscribe(
        List.of(TOPIC),
        new ConsumerRebalanceListener() {
          @Override
          public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            consumer.seek(ADDED, 1);
          }

          @Override
          public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
        });
    mock.rebalance(List.of(ADDED));
    watch.holds.get(ADDED).end(0);

    assertThat(poll()).containsExactly("2@1");
  }

  @Test
  void poll_afterASeekForward_commitsNothingAndReportsTheSkip() {
    commit(1);
    wrap();
    consumer.assign(OLD);
    consumer.seekToEnd(OLD);

    pollThroughChores();

    assertThat(mock.commits).containsExactly(Map.entry(OLD.get(0), new OffsetAndMetadata(1)));
    assertThat(watch.report.starts()).isEqualTo(Map.of(OLD.get(0), 2L, OLD.get(1), 2L));
  }

  @Test
  void poll_noCommitInAGrownTopic_commitsWhereItStarted() {
    subscribe(OLD);

    pollThroughChores();

    assertThat(mock.commits.values()).map(OffsetAndMetadata::offset).containsExactly(2L, 2L);
  }

  @Test
  void poll_noCommitInATopicThatNeverGrew_commitsNothing() {
    watch.show(2, 2);
    subscribe(OLD);

    pollThroughChores();

    assertThat(mock.commits).isEmpty();
  }

  @Test
  void poll_commitExpired_restoresItAndNotThePosition() {
    commit(0, 0);
    subscribe(OLD);
    poll();
    var processed = new OffsetAndMetadata(1, "the application's note");
    watch.commits = Map.of(OLD.get(0), processed, OLD.get(1), processed);
    pollThroughChores();

    mock.commits.clear();
    watch.commits = new HashMap<>();

    Await.until("the commits", () -> poll().isEmpty() && mock.commits.size() == 2);
    assertThat(mock.commits.values()).containsOnly(processed);
  }

  @Test
  void poll_autoCommitAndACutAppears_commitsOnceAfterTheRecordsBeforeIt() {
    config.put("enable.auto.commit", true);
    watch.show(3, 2, BEGUN);
    commit(2, 2);
    subscribe(OLD);
    pollThroughChores();
    write(0);
    watch.show(3, 2, BEGUN.withCut(List.of(3L, 2L), List.of()));

    assertThat(poll()).containsExactly("0@2");
    assertThat(mock.commitCalls).as("the record is yet to be processed").isZero();
    pollThroughChores();

    assertThat(mock.commitCalls).isOne();
    assertThat(mock.commits.get(OLD.get(0)).offset()).isEqualTo(3);
  }

  @Test
  void poll_settingsOfAWrappedConsumerAreSilentOnAutoCommit_neverCommitsEarly() {
    commit(0, 0);
    subscribe(OLD);

    pollThroughChores();

    assertThat(consumer.position(OLD.get(0))).isEqualTo(2);
    assertThat(mock.commitCalls).isZero();
  }

  @Test
  void poll_groupRebalancesForAGrowth_rejoinsAtOnce() {
    subscribe(OLD);
    pollThroughChores();
    assertThat(mock.shouldRebalance()).isFalse();

    watch.awaitsRejoin = true;
    pollThroughChores();

    assertThat(mock.shouldRebalance()).isTrue();
  }

  @Test
  void poll_misplacedRecord_namesItAndDeliversAllOnceAccepted() {
    commit(2, 2);
    subscribe(OLD);
    write(1);
    write(0, MOVED);
    write(0, MOVED);

    var thrown = catchThrowableOfType(MisplacedRecordException.class, this::poll);
    assertThat(thrown).hasMessageContainingAll(MOVED, "offset 2 of orders-0");
    assertThat(thrown.key()).asString(UTF_8).isEqualTo(MOVED);
    assertThatThrownBy(this::poll).isInstanceOf(Error.class).hasCause(thrown);
    thrown.accept();

    assertThat(poll()).containsExactly("0@2", "0@3", "1@2");
    assertThat(GateMetrics.of(GROUP).getMisplacedRecords()).isEqualTo(2);
  }

  @Test
  void poll_misplacedRecordAndWarn_deliversAndCounts() {
    config.put(GateConfig.ON_MISPLACED_CONFIG, "warn");
    commit(2, 2);
    subscribe(OLD);
    write(0, MOVED);

    assertThat(poll()).containsExactly("0@2");
    assertThat(GateMetrics.of(GROUP).getMisplacedRecords()).isOne();
  }

  @Test
  void poll_misplacedRecordAfterMoreThanASecondsChecks_isFoundInTheNextSecond() {
    commit(2, 2);
    subscribe(OLD);
    String stays = key(0, 0);
    for (int offset = 2; offset < 2 + MisplacementCheck.CHECKS_PER_SECOND; offset++) {
      watch.log.add(new ConsumerRecord<>(TOPIC, 0, offset, stays.getBytes(UTF_8), new byte[0]));
    }
    assertThat(poll()).hasSize(MisplacementCheck.CHECKS_PER_SECOND);

    assertThatThrownBy(
            () -> Await.until("a report", () -> write(0, MOVED) != null && poll().isEmpty()))
        .isInstanceOf(MisplacedRecordException.class);
  }

  @Test
  void poll_recordWasHandedOutBeforeNewsOfTheCut_isStillReported() {
    watch.show(3, 2, BEGUN);
    commit(2, 2);
    subscribe(OLD);
    write(0, MOVED);
    assertThat(poll()).containsExactly("0@2");

    watch.show(3, 2, CUT);

    assertThat(catchThrowableOfType(MisplacedRecordException.class, this::poll).offset())
        .isEqualTo(2);
  }

  @Test
  void poll_spillThatItsStampExplains_isNotMisplaced() {
    commit(2, 2);
    subscribe(OLD);
    write(0, MOVED).headers().add(Stamp.HEADER, new Stamp(0, 3, true, 0).encode(TOPIC));

    assertThat(poll()).containsExactly("0@2");
  }

  @Test
  void poll_spillInATopicThatTheSettingsCallBounded_isNotMisplaced() {
    config.put("keystay.bounded.topics", "clicks, " + TOPIC);
    commit(2, 2);
    subscribe(OLD);
    write(0, MOVED);

    assertThat(poll()).containsExactly("0@2");
  }

  @Test
  void poll_deserializerChangesTheKey_takesNoRecordForMisplaced() {
    deserializer = key -> MOVED;
    commit(2, 2);
    subscribe(OLD);
    write(0);

    assertThat(poll()).containsExactly("0@2");
  }

  @Test
  void poll_checkCannotReachTheCluster_losesNoRecord() {
    config.put(GateConfig.ON_MISPLACED_CONFIG, "warn");
    commit(2, 2);
    subscribe(OLD);
    write(0, MOVED);
    watch.failure = new TimeoutException("no leader");

    assertThatThrownBy(this::poll).isSameAs(watch.failure);
    watch.failure = null;

    assertThat(poll()).containsExactly("0@2");
  }

  @Test
  void metrics_partitionHeld_showItUntilItOpens() {
    commit(2, 2, 0);
    subscribe(ALL);
    watch.holds.get(ADDED).setLag(7);
    var metrics = GateMetrics.of(GROUP);

    assertThat(metrics.getHeldPartitions()).isOne();
    assertThat(metrics.getHeldLag()).isEqualTo(7);
    Await.until("time to pass", () -> metrics.getHeldMillis() > 0);
    watch.holds.get(ADDED).end(0);
    poll();

    assertThat(metrics.getHeldPartitions() + metrics.getHeldLag() + metrics.getHeldMillis())
        .isZero();
  }

  @Test
  void close_always_closesTheConsumerTheWatchAndTheMetrics() {
    wrap();

    consumer.close();

    assertThat(mock.closed()).isTrue();
    assertThat(watch.closed).isTrue();
    assertThat(GateMetrics.exist(GROUP)).isFalse();
  }

  @Test
  void wrap_gatedAlready_returnsTheSame() {
    wrap();

    assertThat(GatedConsumer.wrap(consumer, Map.of())).isSameAs(consumer);
  }

  @Test
  void wrap_consumerHasSubscribed_isRefused() {
    mock.subscribe(List.of(TOPIC));

    assertThatThrownBy(() -> GatedConsumer.wrap(mock, Map.of())).hasMessageContaining("before");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"keystay.gate.misplaced", "keystay.on.misplaced", "Keystay.gate.on.misplaced"})
  void constructor_misspeltSetting_isRefused(String name) {
    assertThatThrownBy(() -> new GatedConsumer<>(Map.of("group.id", "billing", name, "warn")))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll(name, GateConfig.ON_MISPLACED_CONFIG);
  }

  @Test
  void settings_consumerProtocol_leaveTheAssignorToTheBroker() {
    var given =
        Map.of("group.id", "billing", "group.protocol", "consumer", "keystay.base.partitions", "4");

    assertThat(GateConfig.of(given).forNewConsumer())
        .containsAllEntriesOf(given)
        .doesNotContainKeys("group.remote.assignor", "partition.assignment.strategy", "client.id");
  }

  @SuppressWarnings("unchecked")
  private void wrap() {
    var gate = new Gate(mock, watch, new KeyBytes.Reserialized(), new GateConfig(config));
    consumer = GateDecorator.decorate(Consumer.class, mock, gate);
  }

  private void subscribe(List<TopicPartition> given) {
    wrap();
    consumer.subscribe(List.of(TOPIC));
    mock.rebalance(given);
  }

  /** Sets the group's commits in the first partitions. */
  private void commit(long... offsets) {
    for (int partition = 0; partition < offsets.length; partition++) {
      mock.commits.put(ALL.get(partition), new OffsetAndMetadata(offsets[partition]));
    }
    watch.commits = Map.copyOf(mock.commits);
  }

  /** Returns the partition and offset of each record. */
  private List<String> poll() {
    List<String> places = new ArrayList<>();
    consumer.poll(Duration.ZERO).forEach(r -> places.add(r.partition() + "@" + r.offset()));
    return places.stream().sorted().toList();
  }

  /** Polls until the gate has twice done what it does only now and then. */
  private void pollThroughChores() {
    int goal = watch.reports + 2;
    Await.until(
        "the gate's chores",
        () -> {
          poll();
          return watch.reports >= goal;
        });
  }

  private void write(int partition) {
    write(partition, key(Math.min(partition, 1), partition));
  }

  private ConsumerRecord<byte[], byte[]> write(int partition, String key) {
    var record =
        new ConsumerRecord<>(TOPIC, partition, end(partition), key.getBytes(UTF_8), new byte[0]);
    watch.log.add(record);
    return record;
  }

  private long end(int partition) {
    return watch.log.stream().filter(record -> record.partition() == partition).count();
  }

  private static String key(int homeBefore, int homeAfter) {
    return Traffic.keys(100).stream()
        .filter(k -> Placement.of(Base.NEW, 2).partitionOf(k.getBytes(UTF_8)) == homeBefore)
        .filter(k -> Placement.of(Base.NEW, 3).partitionOf(k.getBytes(UTF_8)) == homeAfter)
        .findFirst()
        .orElseThrow();
  }

  /** A mock whose records stay in a log, and whose commits outlast its subscription. */
  private final class LogConsumer extends MockConsumer<String, String> {
    final Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>();
    int commitCalls;
    private boolean revoking;

    LogConsumer() {
      super("latest");
      ALL.forEach(partition -> updateBeginningOffsets(Map.of(partition, 0L)));
      updatePartitions(
          TOPIC,
          ALL.stream()
              .map(p -> new PartitionInfo(TOPIC, p.partition(), null, null, null))
              .toList());
    }

    @Override
    public synchronized ConsumerRecords<String, String> poll(Duration timeout) {
      for (TopicPartition partition : assignment()) {
        long position = position(partition);
        if (!paused().contains(partition)) {
          watch.log.stream()
              .filter(r -> r.partition() == partition.partition() && r.offset() >= position)
              .map(this::deserialize)
              .forEach(this::addRecord);
        }
      }
      return super.poll(timeout);
    }

    /** Begins an eager rebalance, which the next call of {@link #rebalance} ends. */
    void revokeAll() {
      revoking = true;
      rebalance(List.of());
      revoking = false;
    }

    @Override
    public void subscribe(Collection<String> topics, ConsumerRebalanceListener listener) {
      super.subscribe(
          topics,
          new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
              if (!revoking) {
                listener.onPartitionsAssigned(partitions);
              }
            }

            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
              listener.onPartitionsRevoked(partitions);
            }
          });
    }

    private ConsumerRecord<String, String> deserialize(ConsumerRecord<byte[], byte[]> r) {
      String key = deserializer.apply(r.key());
      return new ConsumerRecord<>(
          TOPIC,
          r.partition(),
          r.offset(),
          0,
          r.timestampType(),
          0,
          0,
          key,
          "",
          r.headers(),
          Optional.empty());
    }

    @Override
    public synchronized long position(TopicPartition partition) {
      updateEndOffsets(Map.of(partition, end(partition.partition())));
      super.commitAsync(commits, null);
      return super.position(partition);
    }

    @Override
    public synchronized Map<TopicPartition, OffsetAndMetadata> committed(
        Set<TopicPartition> asked) {
      Map<TopicPartition, OffsetAndMetadata> answer = new HashMap<>();
      asked.forEach(partition -> answer.put(partition, commits.get(partition)));
      return answer;
    }

    @Override
    public synchronized void commitAsync(
        Map<TopicPartition, OffsetAndMetadata> offsets, OffsetCommitCallback callback) {
      commits.putAll(offsets);
      commitCalls++;
    }
  }
}
