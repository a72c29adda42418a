package io.keystay.flink.job;

import java.io.File;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Lists files while Flink is adding and deleting some, which Files.walk does not survive. */
public final class Disk {
  private Disk() {}

  public static Stream<Path> filesUnder(Path path) {
    File[] children = path.toFile().listFiles();
    return children == null
        ? Stream.of(path).filter(file -> file.toFile().isFile())
        : Stream.of(children).flatMap(child -> filesUnder(child.toPath()));
  }
}
