package io.keystay.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.cli.ConnectStandalone;

/** A standalone worker of Kafka Connect, in a JVM of its own, whose records are strings. */
public final class ConnectWorker {
  private ConnectWorker() {}

  /** Starts a worker with one connector. Settings are lines of a properties file. */
  public static JavaProcess start(
      Broker broker, Path folder, List<String> workerSettings, List<String> connectorSettings)
      throws IOException {
    List<String> worker =
        new ArrayList<>(
            List.of(
                "bootstrap.servers=" + broker.bootstrapServers(),
                "listeners=http://127.0.0.1:" + Ports.free(),
                "plugin.discovery=service_load",
                "offset.storage.file.filename=" + folder.resolve("offsets"),
                "key.converter=org.apache.kafka.connect.storage.StringConverter",
                "value.converter=org.apache.kafka.connect.storage.StringConverter"));
    worker.addAll(workerSettings);
    return JavaProcess.start(
        folder.resolve("connect.log"),
        ConnectStandalone.class,
        Files.write(folder.resolve("worker.properties"), worker).toString(),
        Files.write(folder.resolve("connector.properties"), connectorSettings).toString());
  }
}
