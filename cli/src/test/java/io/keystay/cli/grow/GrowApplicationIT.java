package io.keystay.cli.grow;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.cli.Cli;
import io.keystay.cli.Topics;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Traffic;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GrowApplicationIT {
  private static final List<String> KEYS = Traffic.keys(200);

  private final Broker broker = Broker.shared();
  private final String id = broker.uniqueName("counter");

  @Test
  void grow_stoppedApplication_keepsEveryCount(@TempDir Path state) {
    String input = Topics.create(3);
    var application = new CountingApplication(broker.clientConfig(), id, input, state);
    Topics.send(input, Topics.STOCK, KEYS);
    application.process(KEYS.size());

    assertThat(Topics.run("grow", input, "--base 3 --to 4 --allow-ungated " + id).failure())
        .contains("keeps state", "--application-id");
    assertThat(grow().output()).contains(id, "Add --execute");
    assertThat(broker.partitionCount(input)).isEqualTo(3);

    assertThat(grow("--execute").output()).containsPattern("Moved [1-9]\\d rows").contains("Done.");
    assertThat(broker.partitionCount(input)).isEqualTo(4);

    Topics.send(input, Topics.keystay("3"), KEYS);
    assertThat(application.process(KEYS.size()).values()).hasSize(KEYS.size()).containsOnly(2L);
  }

  @Test
  void grow_unknownApplication_saysWhatItMustRunOn() {
    assertThat(grow("--execute").failure()).contains(id, "KeystayStreams.create");
  }

  private Cli grow(Object... options) {
    Stream<Object> always =
        Stream.of(
            "grow",
            "--bootstrap-server",
            broker.bootstrapServers(),
            "--application-id",
            id,
            "--to",
            4);
    return Cli.run(Stream.concat(always, Stream.of(options)).toArray());
  }
}
