package io.keystay.cli.support;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes the jars in {@code CLASSPATH} available to Kafka's clients, as Kafka's own tools do. Java
 * itself ignores that variable when it runs a jar.
 */
final class Plugins {
  private Plugins() {}

  /** Clients find login modules and the like through the class loader of the calling thread. */
  static void load(String classPath) {
    List<URL> urls = new ArrayList<>();
    try {
      for (String entry : classPath.split(File.pathSeparator, -1)) {
        if (entry.endsWith("*")) {
          addJars(Path.of(entry.substring(0, entry.length() - 1)), urls);
        } else if (!entry.isEmpty()) {
          urls.add(Path.of(entry).toUri().toURL());
        }
      }
    } catch (IOException e) {
      throw Failures.cannot("read CLASSPATH", e);
    }
    var loader = new URLClassLoader(urls.toArray(URL[]::new), Plugins.class.getClassLoader());
    Thread.currentThread().setContextClassLoader(loader);
  }

  private static void addJars(Path folder, List<URL> urls) throws IOException {
    if (Files.isDirectory(folder)) {
      try (DirectoryStream<Path> jars = Files.newDirectoryStream(folder, "*.{jar,JAR}")) {
        for (Path jar : jars) {
          urls.add(jar.toUri().toURL());
        }
      }
    }
  }
}
