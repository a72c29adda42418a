package io.keystay.testkit;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/** An earlier release of the broker, fetched by Maven and run in processes of its own. */
final class ReleasedServer implements Server {
  private static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();
  private static final String RESOLVE =
      "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";

  private final Path folder;
  private final String address = "127.0.0.1:" + Ports.free();
  private final List<Process> processes = new ArrayList<>();

  private ReleasedServer(Path folder) {
    this.folder = folder;
  }

  static Server start(String version, boolean kraft, Path folder) {
    var server = new ReleasedServer(folder);
    try {
      server.resolve(version);
      server.launch(kraft);
      return server;
    } catch (IOException e) {
      server.close();
      throw new UncheckedIOException(e);
    } catch (RuntimeException | AssertionError e) {
      server.close();
      throw e;
    }
  }

  @Override
  public String bootstrapServers() {
    return address;
  }

  @Override
  public void close() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
  }

  private void resolve(String version) throws IOException {
    try (InputStream pom = ReleasedServer.class.getResourceAsStream("released-broker.xml")) {
      Files.copy(requireNonNull(pom), folder.resolve("pom.xml"));
    }
    finish(
        run("mvn", "-B", "-q", RESOLVE, "-Dbroker.version=" + version, "-Dmdep.outputFile=jars"));
  }

  private void launch(boolean kraft) throws IOException {
    Map<String, String> settings = new HashMap<>(SINGLE_NODE_SETTINGS);
    settings.put("log.dirs", "data");
    int peer = Ports.free();
    if (kraft) {
      settings.put("process.roles", "broker,controller");
      settings.put("node.id", "1");
      settings.put("listeners", "PLAINTEXT://" + address + ",CONTROLLER://127.0.0.1:" + peer);
      settings.put("listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT");
      settings.put("controller.listener.names", "CONTROLLER");
      settings.put("controller.quorum.voters", "1@127.0.0.1:" + peer);
    } else {
      settings.put("listeners", "PLAINTEXT://" + address);
      settings.put("zookeeper.connect", "127.0.0.1:" + peer);
      settings.put("zookeeper.connection.timeout.ms", "120000");
      write(
          "zoo.cfg",
          Map.of("dataDir", "zoo", "clientPortAddress", "127.0.0.1", "clientPort", "" + peer));
      java("org.apache.zookeeper.server.ZooKeeperServerMain", "zoo.cfg");
    }
    settings.put("advertised.listeners", "PLAINTEXT://" + address);
    write("server.properties", settings);
    if (kraft) {
      String cluster = "--cluster-id=" + Uuid.randomUuid();
      finish(java("kafka.tools.StorageTool", "format", cluster, "--config=server.properties"));
    }
    Process broker = java("kafka.Kafka", "server.properties");
    Await.until(
        "the broker's start",
        () ->
            !broker.isAlive()
                || log().matches("(?s).*Server.*\\] started.*|.*Kafka Server started.*"));
    if (!broker.isAlive()) {
      throw new IllegalStateException("The broker has died:\n" + log());
    }
  }

  private void write(String file, Map<String, String> settings) throws IOException {
    Files.write(
        folder.resolve(file),
        settings.entrySet().stream().map(s -> s.getKey() + "=" + s.getValue()).toList());
  }

  private Process java(String... mainAndArguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(JAVA, "-Xmx512m", "-XX:TieredStopAtLevel=1"));
    command.addAll(
        List.of("-Dzookeeper.admin.enableServer=false", "-Dzookeeper.jmx.log4j.disable=true"));
    command.addAll(List.of("-cp", Files.readString(folder.resolve("jars"))));
    command.addAll(List.of(mainAndArguments));
    return run(command.toArray(String[]::new));
  }

  private Process run(String... command) throws IOException {
    Process process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()))
            .start();
    processes.add(process);
    return process;
  }

  private void finish(Process process) {
    if (process.onExit().join().exitValue() != 0) {
      throw new IllegalStateException("A step of the broker's start has failed:\n" + log());
    }
  }

  private String log() {
    try {
      return Files.readString(folder.resolve("log"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
