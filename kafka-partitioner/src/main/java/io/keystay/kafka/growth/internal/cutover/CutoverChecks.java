package io.keystay.kafka.growth.internal.cutover;

import static io.keystay.kafka.internal.client.Blocking.await;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.control.Registration;
import io.keystay.kafka.internal.text.Printable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.DescribeConsumerGroupsOptions;
import org.apache.kafka.clients.admin.DescribeTransactionsOptions;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/** Finds out, without writing, whether the cluster would let a cutover run to its end. */
final class CutoverChecks {
  private static final int COORDINATOR_TIMEOUT_MS = (int) Blocking.PATIENCE.toMillis();
  private static final String MAX_TIMEOUT = "transaction.max.timeout.ms";

  private CutoverChecks() {}

  static void requireTransactions(Connection kafka, CutoverRequest request) {
    String id = request.transactionalId();
    try {
      var options = new DescribeTransactionsOptions().timeoutMs(COORDINATOR_TIMEOUT_MS);
      await(kafka.admin().describeTransactions(List.of(id), options).all());
    } catch (TransactionalIdNotFoundException | UnsupportedVersionException neverUsedOrBefore30) {
      // A coordinator has answered.
    } catch (TransactionalIdAuthorizationException e) {
      throw new Refusal(
          RefusalCode.NOT_PERMITTED,
          "You may not use the transactional id '"
              + id
              + "', which ends the pause if the command dies.",
          "A cutover needs the permission Write on transactional ids that start with keystay-grow-.");
    } catch (TimeoutException e) {
      throw new Refusal(
          RefusalCode.NOT_PERMITTED,
          "No transaction coordinator answered, and a cutover needs one: " + e.getMessage(),
          "On fewer than three brokers, lower transaction.state.log.replication.factor and transaction.state.log.min.isr.");
    }
    brokersLimit(kafka)
        .filter(limit -> limit < request.maxPause().toMillis())
        .ifPresent(
            limit -> {
              throw new Refusal(
                  RefusalCode.NOT_PERMITTED,
                  "A pause is a transaction, and the brokers have "
                      + MAX_TIMEOUT
                      + "="
                      + limit
                      + ".",
                  "Allow no longer a pause than that.",
                  GrowthOption.MAX_PAUSE);
            });
  }

  /** A listing leaves out without a word the groups that one may not describe. */
  static void requireProducersVisible(Connection kafka) {
    try {
      kafka.groups().committed(Registration.groupPrefix("check"));
    } catch (GroupAuthorizationException e) {
      throw new Refusal(
          RefusalCode.NOT_PERMITTED,
          "You may not describe the groups in which producers register.",
          "A cutover needs the permission Describe on groups that start with "
              + Registration.GROUP_PREFIX
              + ".");
    }
  }

  /** Each group that is waited for gets offsets in the new partitions, so that it skips nothing. */
  static void requireCommittable(Connection kafka, List<Reader> awaited) {
    var options = new DescribeConsumerGroupsOptions().includeAuthorizedOperations(true);
    var answers =
        kafka
            .admin()
            .describeConsumerGroups(
                awaited.stream().map(Reader::group).distinct().toList(), options)
            .describedGroups();
    answers.forEach(
        (group, answer) -> {
          if (!mayRead(answer)) {
            throw new Refusal(
                RefusalCode.NOT_PERMITTED,
                "You may not set where group '"
                    + Printable.text(group)
                    + "' starts in the new partitions, so it could skip records.",
                "A cutover needs the permissions Describe and Read on each group without a gate. Or accept the risk for it.",
                GrowthOption.ALLOW_UNGATED);
          }
        });
  }

  private static boolean mayRead(Future<ConsumerGroupDescription> answer) {
    try {
      Set<AclOperation> allowed = await(answer).authorizedOperations();
      return allowed == null || allowed.contains(AclOperation.READ);
    } catch (GroupAuthorizationException e) {
      return false;
    } catch (GroupIdNotFoundException ofAnotherProtocol) {
      return true;
    }
  }

  /** Returns nothing if the brokers' settings may not be read. The first step then finds out. */
  private static Optional<Long> brokersLimit(Connection kafka) {
    try {
      Node broker = await(kafka.admin().describeCluster().nodes()).iterator().next();
      var resource = new ConfigResource(ConfigResource.Type.BROKER, broker.idString());
      return await(kafka.admin().describeConfigs(List.of(resource)).all()).values().stream()
          .flatMap(config -> Optional.ofNullable(config.get(MAX_TIMEOUT)).stream())
          .map(entry -> Long.valueOf(entry.value()))
          .findAny();
    } catch (ClusterAuthorizationException e) {
      return Optional.empty();
    }
  }
}
