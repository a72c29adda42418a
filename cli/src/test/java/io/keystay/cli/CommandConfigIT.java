package io.keystay.cli;

import static io.keystay.cli.grow.SecuredCluster.SECRET;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.cli.grow.SecuredCluster;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Files of client settings as users have them, against a broker that demands SASL. */
@DisabledIfSystemProperty(
    named = "keystay.broker",
    matches = "container",
    disabledReason = "The container has its own listeners")
class CommandConfigIT {
  private static final String PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule";
  private static final String LOGGED_IN = "no topic absent";

  private static SecuredCluster cluster;
  @TempDir Path folder;

  @BeforeAll
  static void startBroker() {
    cluster = new SecuredCluster();
  }

  @AfterAll
  static void stopBroker() {
    cluster.close();
  }

  @Test
  void audit_byteOrderMark_logsIn() throws IOException {
    for (Charset encoding : List.of(UTF_8, UTF_16LE)) {
      Path file = Files.writeString(folder.resolve("client"), "\ufeff" + login(PLAIN), encoding);

      assertThat(Cli.run((Object[]) audit(file)).failure()).contains(LOGGED_IN);
    }
  }

  @Test
  void audit_librdkafkasNames_namesJavas() throws IOException {
    String settings =
        "security.protocol=SASL_PLAINTEXT\nsasl.mechanisms=PLAIN\n"
            + "sasl.username=root\nsasl.password="
            + SECRET;

    assertThat(failure(settings))
        .contains("sasl.mechanism for sasl.mechanisms", "sasl.jaas.config for sasl.password")
        .doesNotContain(SECRET);
    assertThat(failure(settings + "\n" + login(PLAIN))).contains(LOGGED_IN);
  }

  @Test
  void audit_wrongPasswordOrMissingFile_showsKafkasCause() throws IOException {
    assertThat(failure(login(PLAIN).replace(SECRET, "hunter3")))
        .contains("Invalid username or password")
        .doesNotContain("hunter3");
    assertThat(failure("security.protocol=SSL\nssl.truststore.location=absent.jks"))
        .contains("a file that they name does not exist");
    assertThat(failure(login(PLAIN) + "\nsasl.client.callback.handler.class=com.example.Handler"))
        .contains("com.example.Handler", "CLASSPATH");
  }

  @Test
  void jar_loginPlugIn_isNamedAndThenLoadedFromTheClassPath() throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Login.java"),
            "package com.example; public class Login extends " + PLAIN + " {}");
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()))
        .isZero();
    try (var jar = new JarOutputStream(Files.newOutputStream(folder.resolve("login.jar")))) {
      jar.putNextEntry(new JarEntry("com/example/Login.class"));
      Files.copy(folder.resolve("Login.class"), jar);
    }
    String[] audit = audit(Files.writeString(folder.resolve("client"), login("com.example.Login")));

    assertThat(Cli.runJar(folder, Map.of("CLASSPATH", ""), 0, audit).failure())
        .contains("com.example.Login", "CLASSPATH");
    assertThat(Cli.runJar(folder, Map.of("CLASSPATH", folder + "/*"), 0, audit).failure())
        .contains(LOGGED_IN);
  }

  private String failure(String settings) throws IOException {
    return Cli.run((Object[]) audit(Files.writeString(folder.resolve("client"), settings)))
        .failure();
  }

  private static String login(String module) {
    return "security.protocol=SASL_PLAINTEXT\r\nsasl.mechanism=PLAIN\r\n"
        + "sasl.jaas.config=%s required username=root password=\"%s\";".formatted(module, SECRET);
  }

  private static String[] audit(Path settings) {
    return new String[] {
      "audit",
      "--topic=absent",
      "--bootstrap-server=" + cluster.broker().bootstrapServers(),
      "--command-config=" + settings
    };
  }
}
