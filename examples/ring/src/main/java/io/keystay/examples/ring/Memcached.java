package io.keystay.examples.ring;

import io.keystay.testkit.Await;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import net.spy.memcached.ConnectionFactoryBuilder;
import net.spy.memcached.MemcachedClient;
import net.spy.memcached.compat.log.SunLogger;

/** A memcached process on a free loopback port, and a client of that one server. */
record Memcached(String name, Process process, MemcachedClient client) implements AutoCloseable {
  private static final InetAddress HOST = InetAddress.getLoopbackAddress();
  private static final Logger CLIENT_LOG = Logger.getLogger("net.spy");

  static {
    // The client would otherwise print several lines for each connection.
    System.setProperty("net.spy.log.LoggerImpl", SunLogger.class.getName());
    CLIENT_LOG.setLevel(Level.WARNING);
  }

  static boolean isInstalled() {
    return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .anyMatch(folder -> Files.isExecutable(Path.of(folder, "memcached")));
  }

  static Memcached start(String name) throws IOException {
    // Given port -1, memcached picks a free one and writes it to this file once it listens.
    Path portFile = Files.createTempDirectory("memcached").resolve("port");
    String host = HOST.getHostAddress();
    String user = System.getProperty("user.name");
    var command =
        new ProcessBuilder("memcached", "-l", host, "-p", "-1", "-U", "0", "-t", "1", "-u", user)
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    command.environment().put("MEMCACHED_PORT_FILENAME", portFile.toString());
    Process process = command.start();
    try {
      Await.until(name + " to listen", () -> Files.exists(portFile) || !process.isAlive());
      if (!process.isAlive()) {
        throw new IOException("memcached exited with status " + process.exitValue());
      }
      int port = Integer.parseInt(Files.readString(portFile).replaceFirst(".*:", "").strip());
      var settings = new ConnectionFactoryBuilder().setOpTimeout(TimeUnit.MINUTES.toMillis(1));
      var address = new InetSocketAddress(HOST, port);
      return new Memcached(name, process, new MemcachedClient(settings.build(), List.of(address)));
    } catch (IOException | RuntimeException | AssertionError e) {
      process.destroyForcibly();
      throw e;
    } finally {
      Files.deleteIfExists(portFile);
      Files.deleteIfExists(portFile.getParent());
    }
  }

  @Override
  public void close() {
    client.shutdown();
    process.destroyForcibly().onExit().join();
  }
}
