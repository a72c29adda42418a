package io.keystay.kafka.streams;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.testkit.Broker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.TaskMetadata;
import org.apache.kafka.streams.ThreadMetadata;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.TaskId;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StickyStateAssignorIT {
  private static final int TASKS = 12;

  @Test
  void assign_twoZonesAndOneStandby_keepsEachStandbyInTheOtherZone(@TempDir Path directory) {
    Broker broker = Broker.shared();
    try (var app =
        new TestApplication(broker.clientConfig(), broker.uniqueName("zones"), directory)) {
      String input = app.input("in", TASKS);
      app.set("num.standby.replicas", 1)
          .set("rack.aware.assignment.tags", "zone")
          .topology(
              builder ->
                  builder.<String, String>stream(input)
                      .groupByKey()
                      .count(Materialized.as(Stores.inMemoryKeyValueStore("counts"))));
      List<KafkaStreams> all = new ArrayList<>();
      for (String zone : List.of("east", "east", "west", "west")) {
        all.add(app.set("client.tag.zone", zone).create());
      }
      List<KafkaStreams> east = all.subList(0, 2);
      all.forEach(KafkaStreams::start);

      app.until(
          "a balanced assignment",
          () ->
              all.stream()
                      .allMatch(one -> tasks(List.of(one), ThreadMetadata::activeTasks).size() == 3)
                  && tasks(all, ThreadMetadata::standbyTasks).size() == TASKS);

      assertThat(tasks(east, ThreadMetadata::standbyTasks))
          .doesNotContainAnyElementsOf(tasks(east, ThreadMetadata::activeTasks))
          .hasSize(TASKS / 2);
    }
  }

  private static List<TaskId> tasks(
      List<KafkaStreams> instances, Function<ThreadMetadata, Set<TaskMetadata>> kind) {
    return instances.stream()
        .flatMap(instance -> instance.metadataForLocalThreads().stream())
        .flatMap(thread -> kind.apply(thread).stream())
        .map(TaskMetadata::taskId)
        .toList();
  }
}
