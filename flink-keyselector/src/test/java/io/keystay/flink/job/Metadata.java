package io.keystay.flink.job;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;

/** The file in which the JobManager lists the handles of a snapshot, by the snapshot's address. */
public final class Metadata {
  private Metadata() {}

  public static Path fileOf(String snapshot) {
    return Path.of(URI.create(snapshot).getPath(), "_metadata");
  }

  public static CheckpointMetadata read(String snapshot) throws IOException {
    Path file = fileOf(snapshot);
    try (var in = new DataInputStream(Files.newInputStream(file))) {
      return Checkpoints.loadCheckpointMetadata(
          in, Metadata.class.getClassLoader(), file.toString());
    }
  }

  public static void write(String snapshot, CheckpointMetadata metadata) throws IOException {
    try (OutputStream out = Files.newOutputStream(fileOf(snapshot))) {
      Checkpoints.storeCheckpointMetadata(metadata, out);
    }
  }
}
