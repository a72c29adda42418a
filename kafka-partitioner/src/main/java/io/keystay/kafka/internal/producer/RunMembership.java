package io.keystay.kafka.internal.producer;

import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.PauseRecord;
import io.keystay.kafka.internal.control.Registration;
import io.keystay.kafka.internal.control.RunRecord;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Uuid;

/** This process's registration with one run of a cutover's command. For the watch's thread. */
final class RunMembership {
  /** Long enough for a new leader of the control topic to be elected without stopping a send. */
  private static final Duration MAX_LEASE = Duration.ofSeconds(15);

  private static final Duration MIN_LEASE = Duration.ofSeconds(3);
  private static final int MAX_CLIENT_CHARACTERS = 200;

  private static final String MISCOUNTED =
      "Another interceptor changes the topic of its records. Put KeystayInterceptor last in"
          + " interceptor.classes, and restart the producer.";

  private final String run;
  private final String group;
  private List<WatchedTopic> topics = List.of();
  private Optional<RunRecord> heartbeat = Optional.empty();
  private long heartbeatSeenAt = System.nanoTime();
  private long beats;
  private long drained = Registration.NONE;
  private Duration lease = Duration.ZERO;

  RunMembership(String run) {
    this.run = run;
    this.group = Registration.groupPrefix(run) + Uuid.randomUuid();
  }

  /** Takes what a round has read: the run's topics that this process writes, and its heartbeat. */
  void update(List<WatchedTopic> written, ControlState control) {
    topics = written;
    Optional<RunRecord> latest = RunRecord.of(control, run);
    if (!latest.equals(heartbeat)) {
      heartbeat = latest;
      heartbeatSeenAt = System.nanoTime();
    }
  }

  List<WatchedTopic> topics() {
    return topics;
  }

  /** Returns whether the command seems to live. If not, a short lease would serve nobody. */
  boolean isAlive() {
    return System.nanoTime() - heartbeatSeenAt < RunRecord.LAPSE.toNanos();
  }

  /** Returns the lease that the last registration promised. */
  Duration lease() {
    return lease;
  }

  boolean isOf(PauseRecord pause) {
    return pause.run().equals(run);
  }

  boolean hasDrained(long pause) {
    return drained == pause;
  }

  void drained(long pause) {
    drained = pause;
  }

  /**
   * Commits the registration. A view that is read after this may be used for its {@link #lease}.
   */
  void register(Connection kafka) {
    List<TopicSends<?>> senders =
        topics.stream().<TopicSends<?>>flatMap(topic -> topic.senders.stream()).toList();
    List<ProducerSettings> producers =
        senders.stream().map(TopicSends::settings).distinct().toList();
    Duration age =
        topics.stream()
            .map(WatchedTopic::metadataAge)
            .min(Comparator.naturalOrder())
            .orElse(MIN_LEASE);
    Duration promised = isAlive() ? min(MAX_LEASE, Collections.max(List.of(age, MIN_LEASE))) : age;
    // The delivery time-out begins anew after a wait for buffer space.
    // Connect and exactly-once Streams never give up on a record, yet a dead one must not block.
    Duration delivery =
        producers.stream()
            .map(
                producer ->
                    min(
                        producer.deliveryTimeout().plus(producer.maxBlock()),
                        Connection.STALE_METADATA))
            .max(Comparator.naturalOrder())
            .orElse(Duration.ZERO);
    String client = producers.isEmpty() ? "" : producers.get(0).clientId();
    var registration =
        new Registration(
            client.substring(0, Math.min(client.length(), MAX_CLIENT_CHARACTERS)),
            producers.size(),
            ++beats,
            Collections.max(List.of(promised, lease)).plus(delivery),
            drained,
            senders.stream().anyMatch(TopicSends::isMiscounted) ? MISCOUNTED : "");
    var commit = Map.of(ControlTopic.PARTITION, new OffsetAndMetadata(0, registration.encode()));
    Blocking.await(kafka.admin().alterConsumerGroupOffsets(group, commit).all());
    lease = promised;
  }

  /** Returns whether all producers that it stands for have closed. */
  boolean isDeserted() {
    return topics.stream().allMatch(topic -> topic.senders.isEmpty());
  }

  private static Duration min(Duration a, Duration b) {
    return a.compareTo(b) < 0 ? a : b;
  }
}
