package io.keystay.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A main class of this class path in a JVM of its own, which can be killed for real. */
public final class JavaProcess implements AutoCloseable {
  private final Process process;
  private final Path log;

  private JavaProcess(Process process, Path log) {
    this.process = process;
    this.log = log;
  }

  /** Starts the class, and appends all that it prints to a file. It dies with this JVM. */
  public static JavaProcess start(Path log, Class<?> mainClass, String... arguments) {
    return start(log, System.getProperty("java.class.path"), mainClass, arguments);
  }

  /** Starts the class on another class path, which must hold the testkit too. */
  public static JavaProcess start(
      Path log, String classPath, Class<?> mainClass, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    command.add("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    command.add("-Dorg.slf4j.simpleLogger.showDateTime=true");
    command.addAll(List.of("-cp", classPath));
    command.addAll(List.of(Launcher.class.getName(), mainClass.getName()));
    command.addAll(List.of(arguments));
    return startProgram(log, command);
  }

  /** Starts a program in another language, which should end when its standard input closes. */
  public static JavaProcess startProgram(Path log, List<String> command) {
    try {
      var builder = new ProcessBuilder(command).redirectErrorStream(true);
      return new JavaProcess(builder.redirectOutput(Redirect.appendTo(log.toFile())).start(), log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Stops every thread of the process where it stands, as a long pause of its host would. */
  public void freeze() {
    signal("STOP");
  }

  public void thaw() {
    signal("CONT");
  }

  private void signal(String name) {
    try {
      new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start().onExit().join();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits until the process ends by itself, and returns its exit code. */
  public int awaitExit() {
    Await.until("the end of the process that writes " + log, () -> !isAlive());
    return process.exitValue();
  }

  /** Returns what is in its file so far. */
  public String output() {
    try {
      return new String(Files.readAllBytes(log), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Kills the process with no chance to clean up, and waits until it is gone. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  /** Runs a main class until it ends, or until the parent's end of standard input closes. */
  public static final class Launcher {
    private Launcher() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
      Thread.setDefaultUncaughtExceptionHandler(
          (thread, failure) -> {
            failure.printStackTrace(System.err);
            Runtime.getRuntime().halt(1);
          });
      var orphanWatch = new Thread(Launcher::haltWhenOrphaned);
      orphanWatch.setDaemon(true);
      orphanWatch.start();
      var main = Class.forName(arguments[0]).getMethod("main", String[].class);
      main.setAccessible(true);
      main.invoke(null, (Object) Arrays.copyOfRange(arguments, 1, arguments.length));
    }

    private static void haltWhenOrphaned() {
      try {
        System.in.transferTo(OutputStream.nullOutputStream());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      Runtime.getRuntime().halt(1);
    }
  }
}
