package io.keystay.kafka.growth;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.internal.live.TopicPlanner;
import io.keystay.kafka.growth.internal.live.TopicRequest;
import io.keystay.kafka.internal.client.Connection;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Set;

/**
 * A request to add partitions to a live topic, keeping each producer's order for every key.
 * Immutable.
 *
 * <pre>{@code
 * GrowthPlan plan = TopicGrowth.of("orders", Base.NEW, 13).plan(clientConfig);
 * plan.execute(GrowthListener.NONE);
 * }</pre>
 *
 * <p>The growth records that the new partitions are held, adds them, waits until every producer
 * uses them, and records the cut: the end offsets of the old partitions. A {@link
 * io.keystay.kafka.gate.GatedConsumer} reads a new partition once its group has passed the cut.
 */
public final class TopicGrowth {
  /** Kafka's defaults for {@code metadata.max.age.ms} and {@code delivery.timeout.ms}, added. */
  public static final Duration DEFAULT_WAIT = Connection.STALE_METADATA;

  private final String topic;
  private final Base base;
  private final int partitions;
  private final Duration wait;
  private final Set<String> ungatedGroups;
  private final boolean movesValues;

  private TopicGrowth(
      String topic,
      Base base,
      int partitions,
      Duration wait,
      Set<String> ungatedGroups,
      boolean movesValues) {
    this.topic = topic;
    this.base = base;
    this.partitions = partitions;
    this.wait = wait;
    this.ungatedGroups = ungatedGroups;
    this.movesValues = movesValues;
  }

  /** Asks for a topic, whose producers use the given base, to have so many partitions in all. */
  public static TopicGrowth of(String topic, Base base, int partitions) {
    return new TopicGrowth(topic, base, partitions, DEFAULT_WAIT, Set.of(), false);
  }

  /**
   * Sets how long producers may go on using the old partition count: the largest sum of {@code
   * metadata.max.age.ms} and {@code delivery.timeout.ms} among them. Moved keys wait this long.
   */
  public TopicGrowth waitingFor(Duration wait) {
    if (wait.isNegative()) {
      throw new IllegalArgumentException("The wait for producers cannot be negative");
    }
    return new TopicGrowth(topic, base, partitions, wait, ungatedGroups, movesValues);
  }

  /**
   * Names the groups that may lack a gate. They can see a moved key out of order, and can skip the
   * first records of a new partition if they are running.
   */
  public TopicGrowth allowingUngated(Collection<String> groups) {
    return new TopicGrowth(topic, base, partitions, wait, Set.copyOf(groups), movesValues);
  }

  /**
   * Lets a compacted topic grow, by moving the value of each moved key to its new home. All of the
   * topic's producers must be closed until the growth has ended, so there is no wait for them.
   */
  public TopicGrowth movingValues() {
    return new TopicGrowth(topic, base, partitions, wait, ungatedGroups, true);
  }

  /**
   * Checks the topic and its readers, and returns what is left to do. It writes nothing.
   *
   * @param clientConfig the settings that connect any Kafka client to the cluster
   * @throws GrowthRefusedException if the growth would not be safe
   */
  public GrowthPlan plan(Map<String, ?> clientConfig) {
    var request = new TopicRequest(topic, base, partitions, wait, ungatedGroups, movesValues);
    return GrowthPlan.of(
        clientConfig, kafka -> new TopicPlanner(request, kafka, clientConfig).plan());
  }
}
