package io.keystay.acceptance;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Dependencies point one way: the command line, then the two adapters, then the core. */
class DependenciesTest {
  private static final JavaClasses PRODUCT = Product.CLASSES;

  @Test
  void packages_none_liesOnACycle() {
    slices().matching("io.keystay.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void core_knowsOnlyHash4j() {
    assertUsesOnly("io.keystay.ring..", "com.dynatrace.hash4j..");
  }

  @Test
  void kafkaAdapter_knowsOnlyTheCoreAndKafka() {
    assertUsesOnly("io.keystay.kafka..", "io.keystay.ring..", "org.apache.kafka..", "org.slf4j..");
  }

  @Test
  void flinkAdapter_knowsOnlyTheCoreAndFlinkAndKafkaInOnePackage() {
    assertUsesOnly(
        "io.keystay.flink..",
        "io.keystay.ring..",
        "io.keystay.kafka..",
        "org.apache.flink..",
        "org.apache.kafka..",
        "org.rocksdb..",
        "org.slf4j..");
    noClasses()
        .that()
        .resideInAPackage("io.keystay.flink..")
        .and()
        .resideOutsideOfPackage("io.keystay.flink.kafka..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.keystay.kafka..", "org.apache.kafka..")
        .check(Product.CLASSES);
  }

  @Test
  void starter_knowsOnlyTheKafkaAdaptersApiAndSpring() {
    assertUsesOnly(
        "io.keystay.spring..",
        "io.keystay.kafka",
        "io.keystay.kafka.gate",
        "io.keystay.kafka.streams",
        "org.apache.kafka..",
        "org.springframework..",
        "org.aopalliance..",
        "io.micrometer..",
        "org.slf4j..");
  }

  @Test
  void streams_isNeededByItsOwnPackageAndItsInstallerAlone() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.keystay.kafka.streams..")
        .and()
        .haveNameNotMatching("io\\.keystay\\.spring\\.(StreamsInstaller|.*\\$Streams).*")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.kafka.streams..", "io.keystay.kafka.streams..")
        .check(PRODUCT);
  }

  @Test
  void partitioner_usesNoKafkaInternals() {
    noClasses()
        .that()
        .resideInAnyPackage("io.keystay.kafka", "io.keystay.kafka.internal..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.kafka..internals..")
        .check(PRODUCT);
  }

  private static void assertUsesOnly(String module, String... others) {
    Stream<String> always = Stream.of(module, "java..", "javax..", "org.jspecify..");
    classes()
        .that()
        .resideInAPackage(module)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(Stream.concat(always, Stream.of(others)).toArray(String[]::new))
        .check(PRODUCT);
  }
}
