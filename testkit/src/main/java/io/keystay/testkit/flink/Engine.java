package io.keystay.testkit.flink;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.metrics.Metric;
import org.apache.flink.runtime.dispatcher.DispatcherGateway;
import org.apache.flink.runtime.highavailability.HighAvailabilityServices;
import org.apache.flink.runtime.highavailability.nonha.standalone.StandaloneHaServices;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.metrics.MetricRegistryConfiguration;
import org.apache.flink.runtime.metrics.MetricRegistryImpl;
import org.apache.flink.runtime.metrics.groups.AbstractMetricGroup;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.minicluster.RpcServiceSharing;

/** A MiniCluster that shows its dispatcher and its metrics, and that other processes can join. */
final class Engine extends MiniCluster {
  private record Registration(String name, AbstractMetricGroup<?> group) {}

  private final Map<Registration, Metric> metrics = new ConcurrentHashMap<>();
  private final boolean joinable;

  Engine(MiniClusterConfiguration config) {
    super(config);
    this.joinable = config.getRpcServiceSharing() == RpcServiceSharing.DEDICATED;
  }

  CompletableFuture<DispatcherGateway> dispatcher() {
    return getDispatcherGatewayFuture();
  }

  /** Calls {@code submitJob} by name, since its parameter has another type in Flink 1.20. */
  void submit(JobGraph plan) throws Exception {
    Method submitJob =
        Stream.of(MiniCluster.class.getMethods())
            .filter(method -> method.getName().equals("submitJob"))
            .findFirst()
            .orElseThrow();
    ((CompletableFuture<?>) submitJob.invoke(this, plan)).get();
  }

  /** Returns the job's live metrics whose full names end so. */
  List<Metric> metrics(JobID job, String suffix) {
    return metrics.entrySet().stream()
        .filter(
            entry -> {
              AbstractMetricGroup<?> group = entry.getKey().group();
              return job.toString().equals(group.getAllVariables().get("<job_id>"))
                  && group.getMetricIdentifier(entry.getKey().name()).endsWith(suffix);
            })
        .map(Map.Entry::getValue)
        .toList();
  }

  @Override
  protected MetricRegistryImpl createMetricRegistry(Configuration config, long messageBytes) {
    return new MetricRegistryImpl(
        MetricRegistryConfiguration.fromConfiguration(config, messageBytes)) {
      @Override
      public void register(Metric metric, String name, AbstractMetricGroup<?> group) {
        metrics.put(new Registration(name, group), metric);
      }

      @Override
      public void unregister(Metric metric, String name, AbstractMetricGroup<?> group) {
        metrics.remove(new Registration(name, group));
      }
    };
  }

  /** A TaskManager outside this JVM can find its leaders only at fixed addresses. */
  @Override
  protected HighAvailabilityServices createHighAvailabilityServices(
      Configuration config, Executor executor) throws Exception {
    if (!joinable) {
      return super.createHighAvailabilityServices(config, executor);
    }
    String rpc = "pekko.tcp://flink@localhost:" + config.get(JobManagerOptions.PORT) + "/user/rpc/";
    return new StandaloneHaServices(rpc + "resourcemanager_*", rpc + "dispatcher_*", "localhost");
  }
}
