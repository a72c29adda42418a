package io.keystay.cli.grow;

import static io.keystay.testkit.Broker.join;

import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** A broker that demands SASL, and allows a user only what has been granted. */
public final class SecuredCluster implements AutoCloseable {
  /** Every user's password. */
  public static final String SECRET = "c0rrect-h0rse";

  private static final String LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule";

  private final Broker broker;
  private final Admin root;

  public SecuredCluster(String... users) {
    var jaas = new StringBuilder(login("root", SECRET).replace(";", ""));
    Stream.concat(Stream.of("root"), Stream.of(users))
        .forEach(user -> jaas.append(" user_%s=\"%s\"".formatted(user, SECRET)));
    broker =
        Broker.start(
            Map.of(
                "listener.security.protocol.map", "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
                "inter.broker.listener.name", "PLAINTEXT",
                "sasl.enabled.mechanisms", "PLAIN",
                "sasl.mechanism.inter.broker.protocol", "PLAIN",
                "listener.name.plaintext.plain.sasl.jaas.config", jaas + ";",
                "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                "super.users", "User:root;User:ANONYMOUS"));
    root = Admin.create(config("root"));
  }

  static String login(String user, String password) {
    return LOGIN + " required username=\"%s\" password=\"%s\";".formatted(user, password);
  }

  /** Returns the broker, whose own admin client cannot log in. */
  public Broker broker() {
    return broker;
  }

  Admin root() {
    return root;
  }

  int partitionCount(String topic) {
    return join(root.describeTopics(List.of(topic)).allTopicNames()).get(topic).partitions().size();
  }

  Map<String, Object> config(String user) {
    Map<String, Object> config = new HashMap<>(broker.clientConfig());
    config.put("security.protocol", "SASL_PLAINTEXT");
    config.put("sasl.mechanism", "PLAIN");
    config.put("sasl.jaas.config", login(user, SECRET));
    return config;
  }

  /** Grants operations on a name, or on a prefix if that ends in a star. */
  void grant(String user, ResourceType type, String name, AclOperation... operations) {
    boolean prefix = name.length() > 1 && name.endsWith("*");
    var resource =
        prefix
            ? new ResourcePattern(type, name.replace("*", ""), PatternType.PREFIXED)
            : new ResourcePattern(type, name, PatternType.LITERAL);
    for (AclOperation operation : operations) {
      var entry = new AccessControlEntry("User:" + user, "*", operation, AclPermissionType.ALLOW);
      var grant = new AclBinding(resource, entry);
      join(root.createAcls(List.of(grant)).all());
      Await.until("a grant", () -> !join(root.describeAcls(grant.toFilter()).values()).isEmpty());
    }
  }

  @Override
  public void close() {
    root.close();
    broker.close();
  }
}
