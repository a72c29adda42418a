package io.keystay.kafka.growth.internal.topic;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.testkit.Broker;
import io.keystay.testkit.BrokerCluster;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("soak")
class ReadersSoakIT {
  @Test
  void of_brokerIsDeadButStillListed_findsEveryGroup(@TempDir Path directory) {
    try (var cluster = BrokerCluster.start(directory);
        var kafka = Connection.open(cluster.clientConfig())) {
      cluster.createTopic("orders", 1);
      var commit = Map.of(new TopicPartition("orders", 0), new OffsetAndMetadata(0));
      for (String group : new String[] {"a", "b", "c"}) {
        Blocking.retrying(
            () -> Broker.join(kafka.admin().alterConsumerGroupOffsets(group, commit).all()));
      }

      var death = CompletableFuture.runAsync(() -> cluster.kill(0));

      do {
        assertThat(Readers.of(kafka, "orders")).map(Reader::group).containsExactly("a", "b", "c");
      } while (!death.isDone());
      death.join();
    }
  }
}
