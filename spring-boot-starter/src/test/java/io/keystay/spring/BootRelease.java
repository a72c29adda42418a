package io.keystay.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.dynatrace.hash4j.hashing.Hashing;
import io.keystay.kafka.KeystayPartitioner;
import io.keystay.ring.SlotRing;
import io.keystay.spring.service.BootService;
import io.keystay.spring.service.Service;
import java.io.File;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.springframework.boot.SpringBootVersion;

/** A release of Boot with the libraries that it manages, on which a service can be started. */
record BootRelease(String version, ClassLoader loader) {
  /** Returns the releases that {@code boot.versions} names, or else the one on the class path. */
  static Stream<BootRelease> all() {
    String versions = System.getProperty("boot.versions");
    return versions == null
        ? Stream.of(new BootRelease(SpringBootVersion.getVersion(), Service.class.getClassLoader()))
        : Stream.of(versions.split(",")).map(BootRelease::resolve);
  }

  Service start(Map<String, Object> properties, BiConsumer<String, String> heard) {
    Object service =
        inside(
            () ->
                loader
                    .loadClass(BootService.class.getName())
                    .getConstructor(Map.class, BiConsumer.class)
                    .newInstance(properties, heard));
    return (Service)
        Proxy.newProxyInstance(
            Service.class.getClassLoader(),
            new Class<?>[] {Service.class},
            (proxy, method, arguments) -> inside(() -> method.invoke(service, arguments)));
  }

  @Override
  public String toString() {
    return version;
  }

  /** Spring and Kafka load classes through the thread's loader. */
  private Object inside(Callable<Object> call) {
    ClassLoader outside = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(loader);
    try {
      return call.call();
    } catch (Exception e) {
      throw new IllegalStateException(e instanceof InvocationTargetException ? e.getCause() : e);
    } finally {
      Thread.currentThread().setContextClassLoader(outside);
    }
  }

  private static BootRelease resolve(String version) {
    try {
      List<URL> path = new ArrayList<>();
      for (String jar : libraries(version)) {
        path.add(Path.of(jar).toUri().toURL());
      }
      Stream.of(
              Service.class,
              KeystayAutoConfiguration.class,
              KeystayPartitioner.class,
              SlotRing.class,
              Hashing.class)
          .forEach(type -> path.add(type.getProtectionDomain().getCodeSource().getLocation()));
      var loader =
          new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
              return name.equals(Service.class.getName()) ? Service.class : super.findClass(name);
            }
          };
      Class<?> boot = loader.loadClass(SpringBootVersion.class.getName());
      assertThat(boot.getMethod("getVersion").invoke(null)).isEqualTo(version);
      return new BootRelease(version, loader);
    } catch (Exception e) {
      throw new IllegalStateException("Could not load Boot " + version, e);
    }
  }

  private static List<String> libraries(String version) throws Exception {
    Path list = Path.of("target", "boot-" + version + ".txt").toAbsolutePath();
    Path log = list.resolveSibling("boot-" + version + ".log");
    Process maven =
        new ProcessBuilder(
                "mvn",
                "-B",
                "-q",
                "--file=src/test/released-boot.xml",
                "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
                "-Dboot.version=" + version,
                "-Dboot.starter=spring-boot-starter" + (version.startsWith("3.") ? "" : "-kafka"),
                "-Dmdep.outputFile=" + list)
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    assertThat(maven.waitFor()).as("Maven's exit code; see %s", log).isZero();
    return List.of(Files.readString(list).split(File.pathSeparator));
  }
}
