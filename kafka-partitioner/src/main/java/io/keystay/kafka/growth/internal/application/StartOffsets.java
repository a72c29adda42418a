package io.keystay.kafka.growth.internal.application;

import static io.keystay.kafka.internal.client.Blocking.await;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.control.Manifest.Source;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.DescribeConsumerGroupsOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/** Commits where a stopped application goes on after its growth. */
final class StartOffsets {
  private StartOffsets() {}

  /**
   * Commits each new partition at the first record to process, whatever {@code auto.offset.reset}
   * says, and with the times of the old ones. An old one's commit only ever advances.
   *
   * @param firstToProcess finds that record in the rest of a partition
   */
  static void commit(
      Connection kafka,
      Application application,
      Backlog backlog,
      ToLongFunction<Stretch> firstToProcess) {
    Map<TopicPartition, OffsetAndMetadata> starts = new HashMap<>();
    for (Source source : application.sources()) {
      int from = application.from(source.topic());
      String inherited =
          CommitMetadata.inheritedFrom(
                  IntStream.range(0, from)
                      .mapToObj(old -> backlog.metadata(List.of(source.topic()), old))
                      .toList())
              .encode();
      for (Stretch rest : backlog.stretches(source)) {
        Optional<OffsetAndMetadata> commit = backlog.commit(rest.partition());
        long start = firstToProcess.applyAsLong(rest);
        // A new partition may have a bare commit, from the growth of another reader of the topic.
        if (rest.partition().partition() >= from) {
          starts.put(rest.partition(), new OffsetAndMetadata(start, inherited));
        } else if (start > commit.map(OffsetAndMetadata::offset).orElse(rest.start())) {
          String metadata = commit.map(OffsetAndMetadata::metadata).orElse(inherited);
          starts.put(rest.partition(), new OffsetAndMetadata(start, metadata));
        }
      }
    }
    kafka.groups().commit(application.id(), starts);
  }

  /** Finds a missing permission without writing, if the brokers list the permitted operations. */
  static void requirePermitted(Connection kafka, String group) {
    var options = new DescribeConsumerGroupsOptions().includeAuthorizedOperations(true);
    try {
      var groups = await(kafka.admin().describeConsumerGroups(List.of(group), options).all());
      for (ConsumerGroupDescription description : groups.values()) {
        Set<AclOperation> allowed = description.authorizedOperations();
        if (allowed != null && !allowed.contains(AclOperation.READ)) {
          throw notPermitted(group);
        }
      }
    } catch (GroupIdNotFoundException noneOrOfTheStreamsProtocol) {
      // Then the first step finds out, before anything has changed.
    }
  }

  /** Commits the same offsets again, which finds a missing permission and changes nothing. */
  static void requireCommittable(Connection kafka, Application application) {
    Map<TopicPartition, OffsetAndMetadata> same = kafka.groups().committed(application.id());
    same.keySet().removeIf(partition -> !application.topics().containsKey(partition.topic()));
    try {
      kafka.groups().commit(application.id(), same);
    } catch (GroupAuthorizationException e) {
      throw notPermitted(application.id());
    }
  }

  private static Refusal notPermitted(String group) {
    return new Refusal(
        RefusalCode.NOT_PERMITTED,
        "You may not commit offsets for group '" + group + "'.",
        "Growth needs the permission Read on the application's group.");
  }
}
