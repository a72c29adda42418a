package io.keystay.flink.job;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/**
 * What a test tells its job's source, and hears back. It is kept in files, so that it works across
 * class loaders and processes.
 */
record Script(String directory, int keys) implements Serializable {
  /** The source has two subtasks, so that senders must agree too. */
  static final int SENDERS = 2;

  int rounds() throws IOException {
    return read("rounds");
  }

  void setRounds(int rounds) throws IOException {
    write("rounds", rounds);
  }

  void reportSent(int sender, int rounds) throws IOException {
    write("sent-" + sender, rounds);
  }

  boolean allSent() throws IOException {
    return Math.min(read("sent-0"), read("sent-1")) == rounds();
  }

  void orderCrash() throws IOException {
    write("crash", 1);
  }

  boolean crashIsPending() {
    return Files.exists(file("crash"));
  }

  /** Returns true to exactly one caller for each order. */
  boolean takeCrash() throws IOException {
    return crashIsPending() && Files.deleteIfExists(file("crash"));
  }

  void orderEnd() throws IOException {
    write("end", 1);
  }

  boolean hasEnded() {
    return Files.exists(file("end"));
  }

  void orderHurry() throws IOException {
    write("hurry", 1);
  }

  void endHurry() throws IOException {
    Files.delete(file("hurry"));
  }

  /** Holds up an event, unless a hurry has been ordered. */
  void dawdle() throws InterruptedException {
    if (!Files.exists(file("hurry"))) {
      Thread.sleep(100);
    }
  }

  private int read(String name) throws IOException {
    return Files.exists(file(name)) ? Integer.parseInt(Files.readString(file(name))) : 0;
  }

  private void write(String name, int value) throws IOException {
    Path draft = Files.writeString(file(UUID.randomUUID().toString()), Integer.toString(value));
    Files.move(draft, file(name), ATOMIC_MOVE);
  }

  private Path file(String name) {
    return Path.of(directory, name);
  }
}
