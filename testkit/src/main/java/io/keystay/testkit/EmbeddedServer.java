package io.keystay.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/** A KRaft broker and controller in this process. Kafka has no public API for that. */
final class EmbeddedServer implements Server {
  private final String address;
  private final Path directory;
  private final KafkaRaftServer server;

  private EmbeddedServer(Map<String, String> settings) throws IOException {
    address = "127.0.0.1:" + Ports.free();
    directory = Files.createTempDirectory("keystay-broker");
    String controller = "127.0.0.1:" + Ports.free();

    Properties config = new Properties();
    config.putAll(SINGLE_NODE_SETTINGS);
    config.setProperty("node.id", "1");
    config.setProperty("process.roles", "broker,controller");
    config.setProperty("listeners", "PLAINTEXT://" + address + ",CONTROLLER://" + controller);
    config.setProperty("controller.listener.names", "CONTROLLER");
    config.setProperty("controller.quorum.voters", "1@" + controller);
    config.setProperty("log.dirs", directory.resolve("data").toString());
    config.putAll(settings);

    format(config);
    server = new KafkaRaftServer(KafkaConfig.fromProps(config), Time.SYSTEM);
    server.startup();
  }

  static Server start(Map<String, String> settings) {
    try {
      return new EmbeddedServer(settings);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void format(Properties config) throws IOException {
    Path file = directory.resolve("server.properties");
    try (Writer writer = Files.newBufferedWriter(file)) {
      config.store(writer, null);
    }
    String[] arguments = {"format", "--cluster-id=" + Uuid.randomUuid(), "--config=" + file};
    StorageTool.execute(arguments, new PrintStream(OutputStream.nullOutputStream(), false, UTF_8));
  }

  @Override
  public String bootstrapServers() {
    return address;
  }

  @Override
  public void close() {
    server.shutdown();
    server.awaitShutdown();
    try {
      Utils.delete(directory.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
