package io.keystay.kafka.growth;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.internal.adoption.Adopter;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.control.TopicRecord;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A request to record the base of some topics in the cluster, where coordinated producers find it.
 * Immutable.
 *
 * <pre>{@code
 * TopicAdoption.of("orders").withBase(Base.of(12)).execute(clientConfig);
 * }</pre>
 *
 * <p>No key moves, and running it again changes nothing. A topic that was deleted and made anew, or
 * mirrored from another cluster, is another topic to Kafka, and is adopted again.
 */
public final class TopicAdoption {
  /**
   * What is recorded of one topic.
   *
   * @param activePartitions how many of its partitions coordinated producers use
   * @param changed false if it had been adopted already
   */
  public record Result(
      String topic, Base base, int activePartitions, int partitions, boolean changed) {}

  private final List<String> topics;
  private final Optional<Base> base;

  private TopicAdoption(List<String> topics, Optional<Base> base) {
    this.topics = topics;
    this.base = base;
  }

  /** Asks for each topic to be adopted with the base that its newest records show. */
  public static TopicAdoption of(String... topics) {
    return new TopicAdoption(Stream.of(topics).distinct().toList(), Optional.empty());
  }

  /** States the topics' base, which is needed if one has too few keys to show it. */
  public TopicAdoption withBase(Base base) {
    return new TopicAdoption(topics, Optional.of(base));
  }

  /**
   * Checks every topic, and then records them all.
   *
   * @param clientConfig the settings that connect any Kafka client to the cluster
   * @throws GrowthRefusedException before anything is written, if a topic's base is unknown, or
   *     contradicts where its keys lie, its records' stamps or an earlier record
   */
  public List<Result> execute(Map<String, ?> clientConfig) {
    try (var kafka = Connection.open(clientConfig)) {
      return new Adopter(kafka, clientConfig, base)
          .adopt(topics).stream().map(TopicAdoption::result).toList();
    } catch (Refusal refusal) {
      throw new GrowthRefusedException(refusal);
    }
  }

  private static Result result(Adopter.Checked topic) {
    TopicRecord record = topic.record();
    return new Result(
        record.topic(),
        Base.parse(record.base()),
        record.partitions(),
        topic.partitions(),
        topic.isNew());
  }
}
