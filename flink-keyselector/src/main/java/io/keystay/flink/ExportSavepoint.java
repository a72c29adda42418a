package io.keystay.flink;

import io.keystay.flink.internal.compat.FlinkVersion;
import io.keystay.flink.internal.export.ExportJob;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Turns a retained checkpoint or a savepoint into a canonical savepoint that stock Flink restores
 * at any parallelism, and that the State Processor API reads.
 *
 * <pre>
 * bin/flink run -c io.keystay.flink.ExportSavepoint job.jar SNAPSHOT NEW_FOLDER
 * </pre>
 *
 * <p>The job that wrote the snapshot need not be running, and the snapshot is only read. The work
 * is a short Flink job, which needs the classes of the state's types.
 */
public final class ExportSavepoint {
  private ExportSavepoint() {}

  /** Takes the address of the snapshot, and that of a folder that does not exist yet. */
  public static void main(String[] args) throws Exception {
    if (args.length != 2) {
      throw new IllegalArgumentException(
          "Give two addresses: a checkpoint or savepoint, and a new folder for the result.");
    }
    run(StreamExecutionEnvironment.getExecutionEnvironment(), args[0], args[1]);
    System.out.println("Wrote a savepoint for stock Flink to " + args[1]);
  }

  /**
   * Runs the export as a job of its own in the environment, and returns when it has finished.
   *
   * @throws java.io.IOException if the folder exists, or the snapshot has what a savepoint cannot
   *     hold; nothing has been written then
   */
  public static void run(StreamExecutionEnvironment env, String snapshot, String folder)
      throws Exception {
    FlinkVersion.check();
    ExportJob.run(env, snapshot, folder);
  }
}
