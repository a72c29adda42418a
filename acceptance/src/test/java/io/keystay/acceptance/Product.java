package io.keystay.acceptance;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.net.URI;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The compiled classes of the modules that users get. */
final class Product {
  static final JavaClasses CLASSES =
      new ClassFileImporter()
          .importPaths(
              Stream.of(
                      "ring-core",
                      "kafka-partitioner",
                      "flink-keyselector",
                      "flink-kafka",
                      "spring-boot-starter",
                      "cli")
                  .map(Product::classesOf)
                  .toList());

  private Product() {}

  /** Returns where a module's classes are in a build like this one, checked or quick. */
  private static Path classesOf(String module) {
    Path own = Path.of(URI.create(Product.class.getResource("/").toString()));
    Path build = Path.of("").toAbsolutePath().relativize(own.getParent());
    return Path.of("..", module).resolve(build).resolve("classes");
  }
}
