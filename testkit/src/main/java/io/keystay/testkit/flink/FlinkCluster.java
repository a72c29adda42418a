package io.keystay.testkit.flink;

import io.keystay.testkit.JavaProcess;
import io.keystay.testkit.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster.HaServices;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.minicluster.RpcServiceSharing;
import org.apache.flink.runtime.taskexecutor.TaskExecutorResourceUtils;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.util.FileUtils;

/**
 * A Flink MiniCluster on loopback, with the adaptive scheduler and local recovery. Settings are
 * given as {@code "key=value"}. One thread at a time may use it.
 *
 * <pre>{@code
 * try (var cluster = FlinkCluster.start(3)) {
 *   var env = StreamExecutionEnvironment.getExecutionEnvironment(cluster.jobConfig());
 *   ...
 *   FlinkJob job = cluster.submit(env);
 *   job.checkpoint();
 *   job.rescale(3);
 * }
 * }</pre>
 */
public final class FlinkCluster implements AutoCloseable {
  private static final String[] CLUSTER_SETTINGS = {
    "jobmanager.rpc.address=localhost",
    "jobmanager.bind-host=localhost",
    "taskmanager.host=localhost",
    "taskmanager.bind-host=localhost",
    "rest.bind-address=localhost",
    "rest.bind-port=0",
    "taskmanager.memory.managed.size=64m",
    "taskmanager.memory.network.min=16m",
    "taskmanager.memory.network.max=16m",
    "taskmanager.memory.segment-size=4k",
    "execution.state-recovery.from-local=true",
    "jobmanager.scheduler=adaptive",
    "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling=0s",
    "jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout=0s",
    "jobmanager.adaptive-scheduler.rescale-trigger.max-delay=0s",
    // A job waits for all the slots that it wants.
    "jobmanager.adaptive-scheduler.submission.resource-stabilization-timeout=2min",
    // The same for Flink 1.20.
    "jobmanager.adaptive-scheduler.scaling-interval.min=0s",
    "jobmanager.adaptive-scheduler.max-delay-for-scale-trigger=0s",
    "jobmanager.adaptive-scheduler.resource-stabilization-timeout=2min",
  };

  private final Path directory = Files.createTempDirectory("keystay-flink-");
  private final List<JavaProcess> processes = new ArrayList<>();
  private final Configuration config;
  private final Engine engine;
  private final boolean separate;

  private FlinkCluster(boolean separate, HaServices leaders, String... settings) throws Exception {
    this.separate = separate;
    config = with(new Configuration(), CLUSTER_SETTINGS);
    with(config, "io.tmp.dirs=" + directory, "jobmanager.rpc.port=" + Ports.free());
    with(config, settings);
    engine =
        new Engine(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setNumTaskManagers(0)
                .setNumSlotsPerTaskManager(
                    Integer.parseInt(config.getString("taskmanager.numberOfTaskSlots", "1")))
                .setRpcServiceSharing(
                    separate ? RpcServiceSharing.DEDICATED : RpcServiceSharing.SHARED)
                .setHaServices(leaders)
                .build());
    engine.start();
  }

  /** Starts a cluster in this JVM. A TaskManager has one slot unless the settings give it more. */
  public static FlinkCluster start(int taskManagers, String... settings) throws Exception {
    return new FlinkCluster(false, HaServices.CONFIGURED, settings).addTaskManagers(taskManagers);
  }

  /** Starts a cluster whose JobManager can fail over. It leaves a job's last checkpoint behind. */
  public static FlinkCluster startWithFailover(int taskManagers) throws Exception {
    return new FlinkCluster(false, HaServices.WITH_LEADERSHIP_CONTROL)
        .addTaskManagers(taskManagers);
  }

  /** Starts a cluster whose TaskManagers each have a process. Their metrics are out of sight. */
  public static FlinkCluster startInProcesses(int taskManagers, String... settings)
      throws Exception {
    return new FlinkCluster(true, HaServices.CONFIGURED, settings).addTaskManagers(taskManagers);
  }

  /** Adds settings to a configuration, and returns it. */
  public static Configuration with(Configuration config, String... settings) {
    for (String setting : settings) {
      int equals = setting.indexOf('=');
      config.setString(setting.substring(0, equals), setting.substring(equals + 1));
    }
    return config;
  }

  /** Returns the settings for periodic checkpoints, which undo those of {@link #jobConfig}. */
  public static String[] checkpointEvery(String interval) {
    return new String[] {
      "execution.checkpointing.interval=" + interval,
      "execution.checkpointing.min-pause=0s",
      "pipeline.sources.pause-until-first-checkpoint=true"
    };
  }

  /** Returns the folder that holds all of the cluster's files, and is deleted with it. */
  public Path directory() {
    return directory;
  }

  /** Returns the configuration of a job that checkpoints only when asked, and never restarts. */
  public Configuration jobConfig(String... settings) {
    Configuration job =
        with(
            new Configuration(),
            "pipeline.max-parallelism=128",
            "restart-strategy.type=none",
            "execution.checkpointing.interval=1000d",
            // Flink 2.3 takes a job's first checkpoint after this pause, and holds sources till
            // then.
            "execution.checkpointing.min-pause=1000d",
            "pipeline.sources.pause-until-first-checkpoint=false",
            "execution.checkpointing.dir=" + RemoteStorage.uriOf(directory.resolve("checkpoints")));
    return with(job, settings);
  }

  /** Submits what has been built in the environment. */
  public FlinkJob submit(StreamExecutionEnvironment env) throws Exception {
    return submit(env.getStreamGraph());
  }

  /** Submits a job, with jars that the cluster does not have. */
  public FlinkJob submit(StreamGraph graph, Path... jars) throws Exception {
    JobGraph plan = graph.getJobGraph(Thread.currentThread().getContextClassLoader(), new JobID());
    Stream.of(jars).forEach(jar -> plan.addJar(new org.apache.flink.core.fs.Path(jar.toUri())));
    engine.submit(plan);
    return new FlinkJob(engine, plan, directory.resolve("savepoints"));
  }

  /** Starts more TaskManagers, numbered on from the last. */
  public FlinkCluster addTaskManagers(int count) throws Exception {
    for (int i = 0; i < count; i++) {
      if (separate) {
        Path log = directory.resolve("taskmanager-" + processes.size() + ".log");
        Stream<String> settings = config.toMap().entrySet().stream().map(Object::toString);
        processes.add(JavaProcess.start(log, TaskManager.class, settings.toArray(String[]::new)));
      } else {
        engine.startTaskManager();
      }
    }
    return this;
  }

  /** Ends a TaskManager; if it is a process, with no chance to clean up. */
  public FlinkCluster killTaskManager(int index) throws Exception {
    if (separate) {
      processes.get(index).close();
    } else {
      engine.terminateTaskManager(index).get();
    }
    return this;
  }

  @Override
  public void close() throws Exception {
    processes.forEach(JavaProcess::close);
    engine.close();
    FileUtils.deleteDirectoryQuietly(directory.toFile());
  }

  /** The main class of a TaskManager's process. */
  static final class TaskManager {
    private TaskManager() {}

    public static void main(String[] settings) throws Exception {
      Configuration config = with(new Configuration(), settings);
      TaskExecutorResourceUtils.adjustForLocalExecution(config);
      System.exit(
          TaskManagerRunner.runTaskManager(
              config, PluginUtils.createPluginManagerFromRootFolder(config)));
    }
  }
}
