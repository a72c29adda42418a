package io.keystay.kafka.growth.internal.topic;

import static io.keystay.kafka.internal.client.Blocking.await;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.plan.RefusalCode;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.FeatureMetadata;

/**
 * Refuses a cluster that is older than Kafka 2.7 on ZooKeeper, or 3.3 on KRaft. Earlier KRaft
 * carries out a request that it was only asked to validate, so a plan would grow the topic.
 *
 * <p>Brokers do not tell their version, but their features do, and those need no permission. A
 * ZooKeeper cluster has had an epoch for them since 2.7, and KRaft has had {@code metadata.version}
 * since 3.3.
 */
final class MinimumBroker {
  private MinimumBroker() {}

  static void require(Admin admin) {
    FeatureMetadata features = await(admin.describeFeatures().featureMetadata());
    require(features.supportedFeatures().keySet(), features.finalizedFeaturesEpoch());
  }

  static void require(Set<String> features, Optional<Long> epoch) {
    if (!features.contains("metadata.version") && epoch.isEmpty()) {
      throw new Refusal(
          RefusalCode.OLD_BROKER,
          "The brokers are too old: growth needs Kafka 3.3 or later on KRaft, or 2.7 or later on"
              + " ZooKeeper.",
          "Upgrade them, and on ZooKeeper their inter.broker.protocol.version too.");
    }
  }
}
