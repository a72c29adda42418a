package io.keystay.cli.support;

import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.UnrecoverableKeyException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.AdminClientConfig;

/**
 * A file of settings for Kafka's Java client, and what is wrong with it.
 *
 * <p>Kafka's messages quote the settings that they reject, passwords among them. So only the parts
 * of a message that hold no secret are passed on.
 */
final class ClientSettings {
  /** The settings by which librdkafka connects, each with the one that Java's client needs. */
  private static final List<Map.Entry<String, String>> LIBRDKAFKA_NAMES =
      List.of(
          entry("sasl.mechanisms", "sasl.mechanism"),
          entry("sasl.username", "sasl.jaas.config"),
          entry("sasl.password", "sasl.jaas.config"),
          entry("sasl.kerberos.keytab", "sasl.jaas.config"),
          entry("sasl.oauthbearer.client.id", "sasl.jaas.config"),
          entry("ssl.ca.location", "ssl.truststore.location"),
          entry("ssl.ca.pem", "ssl.truststore.certificates"),
          entry("ssl.certificate.location", "ssl.keystore.location"),
          entry("ssl.key.location", "ssl.keystore.location"),
          entry("ssl.certificate.pem", "ssl.keystore.certificate.chain"),
          entry("ssl.key.pem", "ssl.keystore.key"));

  private static final Pattern MISSING_CLASS =
      Pattern.compile("(?:No LoginModule found for|Class) (\\w+(?:\\.[\\w$]+)+)(?: could not|\n)");

  private ClientSettings() {}

  static Map<String, Object> read(Path file) {
    var settings = new Properties();
    try (InputStream in = Files.newInputStream(file)) {
      settings.load(TextFiles.withoutMark(in));
    } catch (IOException e) {
      throw Failures.cannot("read " + file, e);
    } catch (IllegalArgumentException e) {
      throw new CommandException(file + " has a bad escape. Write a backslash as \\\\.");
    }
    Map<String, Object> config = new HashMap<>();
    settings.forEach((name, value) -> config.put(name.toString(), value));
    return config;
  }

  /**
   * Returns a sentence on the settings that Java's client ignored, or nothing if there are none.
   */
  static String foreignNames(Map<String, Object> config) {
    String names =
        LIBRDKAFKA_NAMES.stream()
            .filter(name -> config.containsKey(name.getKey()))
            .filter(name -> !config.containsKey(name.getValue()))
            .map(name -> name.getValue() + " for " + name.getKey())
            .collect(joining(", "));
    return names.isEmpty()
        ? ""
        : " The --command-config file has librdkafka's names, which Java's client ignores. Write "
            + names
            + ".";
  }

  /** Says why no client could be made. */
  static String rejection(Throwable failure) {
    var messages = new StringBuilder();
    String ofFile = "";
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      messages.append(cause.getMessage()).append('\n');
      if (cause instanceof NoSuchFileException) {
        ofFile = ", as a file that they name does not exist";
      } else if (cause instanceof UnrecoverableKeyException) {
        ofFile = ", as the password of a key or its store is wrong";
      } else if (cause instanceof NoClassDefFoundError) {
        return missingClass(String.valueOf(cause.getMessage()).replace('/', '.'));
      }
    }
    Matcher missing = MISSING_CLASS.matcher(messages);
    if (missing.find()) {
      return missingClass(missing.group(1));
    }
    String named =
        AdminClientConfig.configNames().stream()
            .filter(name -> messages.indexOf(name) >= 0)
            .sorted()
            .collect(joining(" and "));
    return "Kafka's client rejects its settings%s. Check %s."
        .formatted(ofFile, named.isEmpty() ? "the sasl.* and ssl.* settings" : named);
  }

  private static String missingClass(String name) {
    return "The settings need the class %s. Put its jar in the environment variable CLASSPATH."
        .formatted(name);
  }
}
