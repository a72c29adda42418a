package io.keystay.kafka.growth;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.internal.live.TopicPlanner;
import io.keystay.kafka.growth.internal.live.TopicRequest;
import io.keystay.kafka.internal.client.Connection;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/**
 * A request to add partitions to live topics, keeping the order of every key. Immutable.
 *
 * <pre>{@code
 * GrowthPlan plan = TopicGrowth.of("orders", 13).plan(clientConfig);
 * plan.execute(GrowthListener.NONE);
 * }</pre>
 *
 * <p>The growth is a <i>cutover</i>. It adds the partitions, which stay empty, and waits until
 * every producer has seen them. It then pauses the producers, takes the <i>cut</i>, which is the
 * end offsets of the old partitions, and lets each consumer group commit up to there. Then all
 * producers switch. They must have the {@link io.keystay.kafka.KeystayInterceptor}, and consumers
 * need no change. A group on {@link io.keystay.kafka.gate.GatedConsumer} is not waited for: it
 * holds the new partitions itself, however far behind it is.
 */
public final class TopicGrowth {
  /** Kafka's defaults for {@code metadata.max.age.ms} and {@code delivery.timeout.ms}, added. */
  public static final Duration DEFAULT_WAIT = Connection.STALE_METADATA;

  /** Well under Kafka's default for {@code max.block.ms}, after which a held send fails. */
  public static final Duration DEFAULT_MAX_PAUSE = Duration.ofSeconds(30);

  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(15);

  private final List<String> topics;
  private final int partitions;

  // Set only on a copy that nobody else has seen yet.
  private Optional<Base> base = Optional.empty();
  private Duration wait = DEFAULT_WAIT;
  private Duration maxPause = DEFAULT_MAX_PAUSE;
  private Set<String> ungatedGroups = Set.of();
  private boolean allowsUncoordinated;
  private boolean movesValues;

  private TopicGrowth(List<String> topics, int partitions) {
    this.topics = topics;
    this.partitions = partitions;
  }

  /**
   * Asks for a topic to have so many partitions in all. Its record or its producers tell its base.
   */
  public static TopicGrowth of(String topic, int partitions) {
    return of(List.of(topic), partitions);
  }

  /** Asks for a topic, whose producers use the given base, to have so many partitions in all. */
  public static TopicGrowth of(String topic, Base base, int partitions) {
    return of(topic, partitions).withBase(base);
  }

  /** Asks for several topics to switch in one pause, as topics that are joined by key must. */
  public static TopicGrowth of(Collection<String> topics, int partitions) {
    if (topics.isEmpty()) {
      throw new IllegalArgumentException("A growth needs a topic");
    }
    return new TopicGrowth(List.copyOf(new TreeSet<>(topics)), partitions);
  }

  /** Gives the base of every topic, which is needed only if nothing else tells it. */
  public TopicGrowth withBase(Base base) {
    return with(copy -> copy.base = Optional.of(base));
  }

  /**
   * Sets how long producers may take to see new partitions: the largest sum of {@code
   * metadata.max.age.ms} and {@code delivery.timeout.ms} among them. Zero says that all producers
   * are closed.
   */
  public TopicGrowth waitingFor(Duration wait) {
    if (wait.isNegative()) {
      throw new IllegalArgumentException("The wait for producers cannot be negative");
    }
    return with(copy -> copy.wait = wait);
  }

  /**
   * Sets the longest pause, from 1 second to 15 minutes. Past it the producers go on with the old
   * partitions. If the growth dies in a pause, the brokers take up to 10 seconds more to end it.
   */
  public TopicGrowth pausingAtMost(Duration maxPause) {
    if (maxPause.compareTo(SHORTEST_PAUSE) < 0 || maxPause.compareTo(LONGEST_PAUSE) > 0) {
      throw new IllegalArgumentException("The longest pause must be 1 to 900 seconds");
    }
    return with(copy -> copy.maxPause = maxPause);
  }

  /**
   * Names the groups that lack a gate and are not waited for. They can get a moved key out of
   * order.
   */
  public TopicGrowth allowingUngated(Collection<String> groups) {
    return with(copy -> copy.ungatedGroups = Set.copyOf(groups));
  }

  /**
   * Makes a timed growth in place of the cutover, for producers that place keys as Keystay does but
   * cannot have its interceptor. Each switches when it sees the new partitions, so the order
   * between two producers of one key is not kept. Every group needs a gate, which holds moved keys
   * for the whole wait.
   */
  public TopicGrowth allowingUncoordinated() {
    return with(copy -> copy.allowsUncoordinated = true);
  }

  /**
   * Lets a compacted topic grow, by moving the value of each moved key to its new home. All of the
   * topic's producers must be closed until the growth has ended, so there is no wait for them.
   */
  public TopicGrowth movingValues() {
    return with(copy -> copy.movesValues = true);
  }

  /**
   * Checks the topics, their producers and their readers, and returns what is left to do. It writes
   * nothing. It may watch a group for a minute, to see whether that commits.
   *
   * @param clientConfig the settings that connect any Kafka client to the cluster
   * @throws GrowthRefusedException if the growth would not be safe
   */
  public GrowthPlan plan(Map<String, ?> clientConfig) {
    var request =
        new TopicRequest(
            topics,
            base,
            partitions,
            wait,
            maxPause,
            ungatedGroups,
            allowsUncoordinated,
            movesValues);
    return GrowthPlan.of(
        clientConfig, kafka -> new TopicPlanner(request, kafka, clientConfig).plan());
  }

  private TopicGrowth with(Consumer<TopicGrowth> change) {
    var copy = new TopicGrowth(topics, partitions);
    copy.base = base;
    copy.wait = wait;
    copy.maxPause = maxPause;
    copy.ungatedGroups = ungatedGroups;
    copy.allowsUncoordinated = allowsUncoordinated;
    copy.movesValues = movesValues;
    change.accept(copy);
    return copy;
  }
}
