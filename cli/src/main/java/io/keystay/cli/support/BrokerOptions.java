package io.keystay.cli.support;

import static org.apache.kafka.clients.CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG;

import io.keystay.kafka.internal.text.Printable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options that reach a cluster, named as in Kafka's own tools. */
public final class BrokerOptions {
  private static final int CONNECT_TIMEOUT_MS = 5_000;
  private static final int ANSWER_TIMEOUT_MS = 10_000;
  private static final Pattern ADDRESS =
      Pattern.compile("(?:\\w+://)?\\[?([\\w.:%-]+?)]?:(\\d{1,5})");

  @Spec(Spec.Target.MIXEE)
  private CommandSpec command;

  @Option(
      names = "--bootstrap-server",
      paramLabel = "HOST:PORT",
      description = "A broker of the cluster, or several with commas between.")
  private @Nullable String servers;

  @Option(
      names = "--command-config",
      paramLabel = "FILE",
      description = "A properties file of client settings, such as TLS and SASL.")
  private @Nullable Path settingsFile;

  /** Returns whether either option was given. */
  public boolean isPresent() {
    return servers != null || settingsFile != null;
  }

  /** Returns the options as a shell would take them, for a command that the user is to run. */
  public String forShell() {
    return "--bootstrap-server "
        + (servers == null ? "HOST:PORT" : quoted(servers))
        + (settingsFile == null ? "" : " --command-config " + quoted(settingsFile.toString()));
  }

  private static String quoted(String word) {
    return word.matches("[\\w./:,-]+")
        ? word
        : "'" + Printable.text(word).replace("'", "'\\''") + "'";
  }

  /** Returns the settings for any Kafka client, once the cluster has answered to them. */
  public Map<String, Object> connect() {
    if (servers == null) {
      throw new ParameterException(
          command.commandLine(), "Missing required option: '--bootstrap-server=HOST:PORT'");
    }
    Map<String, Object> config =
        settingsFile == null ? new HashMap<>() : ClientSettings.read(settingsFile);
    config.put(BOOTSTRAP_SERVERS_CONFIG, servers);
    requireListener(servers);
    String classPath = System.getenv("CLASSPATH");
    if (classPath != null) {
      Plugins.load(classPath);
    }
    Admin admin = createAdmin(config);
    try {
      admin
          .describeCluster(new DescribeClusterOptions().timeoutMs(ANSWER_TIMEOUT_MS))
          .nodes()
          .toCompletionStage()
          .toCompletableFuture()
          .join();
      return config;
    } catch (CompletionException e) {
      String problem =
          e.getCause() instanceof AuthenticationException refused
              ? "Authentication with %s failed (%s). Check the --command-config file."
                  .formatted(servers, refused.getMessage())
              : ("No Kafka broker answered at %s. If it needs TLS or SASL, give those settings"
                      + " with --command-config.")
                  .formatted(servers);
      throw new CommandException(problem + ClientSettings.foreignNames(config));
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  /** Kafka's client retries a closed port until its timeout, where a socket knows at once. */
  private void requireListener(String servers) {
    List<InetSocketAddress> addresses =
        Arrays.stream(servers.split(",")).map(server -> address(server.strip())).toList();
    if (addresses.stream().noneMatch(BrokerOptions::listens)) {
      throw new CommandException(
          "Cannot reach a broker at " + servers + ". Check --bootstrap-server and the network.");
    }
  }

  private InetSocketAddress address(String server) {
    Matcher parts = ADDRESS.matcher(server);
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65_535) {
      throw new ParameterException(
          command.commandLine(), "--bootstrap-server takes HOST:PORT, not '" + server + "'");
    }
    return new InetSocketAddress(parts.group(1), Integer.parseInt(parts.group(2)));
  }

  private static boolean listens(InetSocketAddress address) {
    try (var socket = new Socket()) {
      socket.connect(address, CONNECT_TIMEOUT_MS);
      return true;
    } catch (IOException unreachable) {
      return false;
    }
  }

  private static Admin createAdmin(Map<String, Object> config) {
    try {
      return Admin.create(config);
    } catch (KafkaException | NoClassDefFoundError e) {
      throw new CommandException(ClientSettings.rejection(e) + ClientSettings.foreignNames(config));
    }
  }
}
