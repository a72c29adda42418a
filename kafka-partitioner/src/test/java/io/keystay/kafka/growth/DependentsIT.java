package io.keystay.kafka.growth;

import static io.keystay.kafka.streams.TestApplication.forEachKey;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.testkit.Broker;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.streams.kstream.Materialized;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A topic is to grow on its own while Kafka Streams applications depend on it. */
@Execution(CONCURRENT)
class DependentsIT extends ApplicationFixture {
  @Test
  void plan_onlyInputOfARunningGlobalTable_isRefusedUntilItStops() {
    String users = app.input("users", 4, Map.of("cleanup.policy", "compact"));
    app.send(users, ZERO, forEachKey(i -> "user" + i));
    app.topology(builder -> builder.globalTable(users, Materialized.as("users")));
    TopicGrowth growth = TopicGrowth.of(users, Base.NEW, 6).waitingFor(ZERO).movingValues();
    app.start();
    assertRefused(growth, app.id(), "global store");
    app.until("a member", () -> Readers.isRunning(app.kafka(), app.id() + ".keystay-global"));
    assertRefused(growth.allowingUngated(List.of(app.id())), app.id(), "global store");

    app.stop();
    growth.plan(broker.clientConfig()).execute(GrowthListener.NONE);
    assertThat(rows(app.start(), "users")).isEqualTo(forEachKey(i -> "user" + i));
  }

  @Test
  void plan_globalTableThatShowsNoGroup_isRefusedUntilNamed() {
    app.topology(builder -> builder.globalTable(input)).create();
    TopicGrowth growth = TopicGrowth.of(input, Base.NEW, 6).waitingFor(ZERO);

    assertRefused(growth, app.id(), "nothing shows whether it is running");
    assertThat(growth.allowingUngated(List.of(app.id())).plan(broker.clientConfig()).steps())
        .isNotEmpty();
  }

  @Test
  void plan_statefulPlainApplicationAllowedToLackAGate_isRefused() {
    app.stock(true);
    process("a");

    TopicGrowth growth = TopicGrowth.of(input, Base.of(4), 6).allowingUngated(List.of(app.id()));

    assertRefused(growth, app.id() + "-texts-changelog", "KeystayStreams.create");
    assertRefused(growth.waitingFor(ZERO), app.id() + "-texts-changelog");

    app.stock(false).set("keystay.base.partitions", "4").run();
    execute(to(6));
    process("b");
    assertThat(texts).isEqualTo(forEachKey(i -> "ab"));
  }

  @Test
  void plan_manifestOfALaterVersion_stopsOnlyTheTopicsThatItNames() {
    try (Broker own = Broker.start()) {
      own.createTopic("_keystay_control", 1, Map.of("cleanup.policy", "compact"));
      own.createTopic("theirs", 4);
      own.createTopic("ours", 4);
      byte[] manifest = "application=later\nglobal.0=theirs\nversion=99\n".getBytes(UTF_8);
      try (var producer = own.producer(Map.of())) {
        var unused =
            producer.send(
                new ProducerRecord<>(
                    "_keystay_control", "streams/later".getBytes(UTF_8), manifest));
      }

      assertThat(TopicGrowth.of("ours", Base.NEW, 6).plan(own.clientConfig()).steps()).isNotEmpty();
      assertThatThrownBy(() -> TopicGrowth.of("theirs", Base.NEW, 6).plan(own.clientConfig()))
          .hasMessageContainingAll("later", "Upgrade Keystay");
    }
  }

  private void assertRefused(TopicGrowth growth, String... words) {
    assertThatThrownBy(() -> growth.plan(broker.clientConfig()))
        .isInstanceOf(GrowthRefusedException.class)
        .hasMessageContainingAll(words);
  }
}
