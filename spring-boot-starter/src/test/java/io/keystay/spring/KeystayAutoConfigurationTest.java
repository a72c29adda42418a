package io.keystay.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.keystay.kafka.KeystayInterceptor;
import io.keystay.kafka.KeystayPartitioner;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.clients.producer.RoundRobinPartitioner;
import org.apache.kafka.streams.KafkaClientSupplier;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.kafka.config.KafkaStreamsCustomizer;
import org.springframework.kafka.config.StreamsBuilderFactoryBean;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.core.RoutingKafkaTemplate;
import org.yaml.snakeyaml.Yaml;

/** What the starter does to an application's beans. No client is made. */
class KeystayAutoConfigurationTest {
  private static final String PARTITIONER = KeystayPartitioner.class.getName();
  private static final String INTERCEPTOR = KeystayInterceptor.class.getName();

  @ImportAutoConfiguration({KafkaAutoConfiguration.class, KeystayAutoConfiguration.class})
  static class Application {}

  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();
  private final Logger logger = (Logger) LoggerFactory.getLogger("io.keystay.spring");
  private final ListAppender<ILoggingEvent> log = new ListAppender<>();

  KeystayAutoConfigurationTest() {
    log.start();
    logger.addAppender(log);
    logger.setLevel(Level.INFO);
    logger.setAdditive(false);
  }

  @AfterEach
  void close() {
    context.close();
    logger.detachAppender(log);
    logger.setLevel(null);
    logger.setAdditive(true);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {"a.First, b.Second", "a.First,io.keystay.kafka.KeystayInterceptor,b.Second"})
  void producer_withInterceptors_getsKeystaysOnceAndLast(String own) {
    start("spring.kafka.producer.properties.interceptor.classes: " + own);

    assertThat(producer("kafkaProducerFactory"))
        .containsEntry("partitioner.class", PARTITIONER)
        .containsEntry("interceptor.classes", List.of("a.First", "b.Second", INTERCEPTOR));
  }

  @Test
  void producer_withItsOwnPartitioner_isLeftAloneWithOneWarning() {
    start("spring.kafka.producer.properties.partitioner.class: a.Own");

    assertThat(producer("kafkaProducerFactory"))
        .containsEntry("partitioner.class", "a.Own")
        .doesNotContainKey("interceptor.classes");
    assertThat(logged(Level.WARN)).singleElement().asString().contains("a.Own");
  }

  @Test
  void producer_turnedOff_isLeftAlone() {
    start("keystay.producer.enabled: false");

    assertThat(producer("kafkaProducerFactory"))
        .doesNotContainKeys("partitioner.class", "interceptor.classes");
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void ownFactories_areAmendedAloud_unlessTheyOptOut() {
    bean("own", ProducerFactory.class, () -> new DefaultKafkaProducerFactory<>(Map.of()));
    bean(
        "elsewhere",
        ProducerFactory.class,
        () -> new DefaultKafkaProducerFactory<>(Map.of("keystay.producer.enabled", "false")));
    bean("foreign", ProducerFactory.class, () -> (ProducerFactory<?, ?>) MockProducer::new);
    bean(
        "template",
        KafkaTemplate.class,
        () -> new KafkaTemplate<>(new DefaultKafkaProducerFactory<>(Map.of())));
    bean("routing", KafkaTemplate.class, () -> new RoutingKafkaTemplate(Map.of()));
    start("");

    assertThat(producer("own")).containsEntry("partitioner.class", PARTITIONER);
    assertThat(producer("template")).containsEntry("partitioner.class", PARTITIONER);
    assertThat(producer("elsewhere")).doesNotContainKey("partitioner.class");
    assertThat(logged(Level.INFO)).anyMatch(line -> line.contains("'own'"));
    assertThat(logged(Level.WARN)).singleElement().asString().contains("'foreign'");
  }

  @Test
  void template_overridesThePartitionerOfACoordinatedFactory_dropsTheInterceptor() {
    bean(
        "roundRobin",
        KafkaTemplate.class,
        () ->
            new KafkaTemplate<>(
                (ProducerFactory<?, ?>) context.getBean(ProducerFactory.class),
                Map.of("partitioner.class", RoundRobinPartitioner.class)));
    start("");

    assertThat(producer("roundRobin")).containsEntry("interceptor.classes", List.of());
    assertThat(producer("kafkaProducerFactory"))
        .containsEntry("interceptor.classes", List.of(INTERCEPTOR));
  }

  @Test
  void properties_inYaml_reachTheProducerUnlessItHasItsOwn() {
    start(
        """
        keystay:
          base.partitions: ["orders:12", "*:default"]
          bounded.topics: clicks, views
          bounded.load.factor: 1.5
          gate.on.misplaced: warn
        spring.kafka.producer.properties.keystay.bounded.load.factor: 2
        """);

    assertThat(producer("kafkaProducerFactory"))
        .containsEntry("keystay.base.partitions", "orders:12,*:default")
        .containsEntry("keystay.bounded.topics", "clicks,views")
        .containsEntry("keystay.gate.on.misplaced", "warn")
        .containsEntry("keystay.bounded.load.factor", "2");
  }

  @ParameterizedTest
  @CsvSource({
    "keystay.base.partition, 12",
    "keystay.base.partitions, orders:twelve",
    "keystay.bounded.load.factor, 0.5",
    "keystay.gate.on.misplaced, ignore"
  })
  void property_misspeltOrBad_failsTheStartAndIsNamed(String name, String value) {
    assertThatThrownBy(() -> start(name + ": " + value)).hasStackTraceContaining(name);
  }

  @Test
  void metadata_describesTheSamePropertiesAsTheManual() throws Exception {
    URL classes = KeystayProperties.class.getProtectionDomain().getCodeSource().getLocation();
    Path file = Path.of(classes.toURI()).resolve("META-INF/spring-configuration-metadata.json");
    Map<String, List<Map<String, Object>>> metadata = new Yaml().load(Files.readString(file));
    List<String> documented =
        Pattern.compile("(?m)^\\| `(keystay\\.[^`]*\\w)`")
            .matcher(Files.readString(Path.of("../docs/spring.md")))
            .results()
            .map(row -> row.group(1))
            .toList();

    assertThat(metadata.get("properties"))
        .allSatisfy(property -> assertThat(property).containsKey("description"))
        .map(property -> property.get("name"))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(documented);
  }

  @Test
  void health_turnedOff_hasNoIndicator() {
    start("management.health.keystay.enabled: false");

    assertThat(context.containsBean("keystayHealthIndicator")).isFalse();
  }

  @Test
  void streams_turnedOff_keepsItsCustomizer() {
    KafkaStreamsCustomizer own = streams -> {};

    assertThat(customizerAfterStart(own, "keystay.streams.enabled: false")).isSameAs(own);
  }

  @Test
  void streams_makesItsOwnInstance_isLeftAloneWithAWarning() {
    var own =
        new KafkaStreamsCustomizer() {
          @Override
          public KafkaStreams initKafkaStreams(
              Topology topology, Properties properties, KafkaClientSupplier clients) {
            return new KafkaStreams(topology, properties, clients);
          }

          @Override
          public void customize(KafkaStreams streams) {}
        };

    assertThat(customizerAfterStart(own, "")).isSameAs(own);
    context
        .getBean(StreamsBuilderFactoryBean.class)
        .getListeners()
        .forEach(listener -> listener.streamsAdded("topology", null));
    assertThat(logged(Level.WARN)).singleElement().asString().contains("initKafkaStreams");
  }

  private Object customizerAfterStart(KafkaStreamsCustomizer own, String yaml) {
    var factory = new StreamsBuilderFactoryBean();
    factory.setAutoStartup(false);
    factory.setKafkaStreamsCustomizer(own);
    bean("topology", StreamsBuilderFactoryBean.class, () -> factory);
    start(yaml);
    return new DirectFieldAccessor(factory).getPropertyValue("kafkaStreamsCustomizer");
  }

  private <T> void bean(String name, Class<T> type, Supplier<T> supplier) {
    context.registerBean(name, type, supplier);
  }

  private void start(String yaml) {
    try {
      new YamlPropertySourceLoader()
          .load("application.yaml", new ByteArrayResource(yaml.getBytes(UTF_8)))
          .forEach(context.getEnvironment().getPropertySources()::addFirst);
    } catch (IOException e) {
      throw new AssertionError(e);
    }
    context.register(Application.class);
    context.refresh();
  }

  private Map<String, Object> producer(String name) {
    Object bean = context.getBean(name);
    return (bean instanceof KafkaTemplate<?, ?> template
            ? template.getProducerFactory()
            : (ProducerFactory<?, ?>) bean)
        .getConfigurationProperties();
  }

  private List<String> logged(Level level) {
    return log.list.stream()
        .filter(event -> event.getLevel().equals(level))
        .map(ILoggingEvent::getFormattedMessage)
        .toList();
  }
}
