package io.keystay.flink;

import static io.keystay.flink.job.Backend.HEAP;
import static io.keystay.flink.job.Backend.ROCKSDB_INCREMENTAL;
import static io.keystay.testkit.flink.FlinkCluster.with;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.Metadata;
import io.keystay.flink.job.SharedCluster;
import io.keystay.flink.job.Snapshot;
import io.keystay.testkit.flink.FlinkCluster;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ReducingState;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.state.api.OperatorIdentifier;
import org.apache.flink.state.api.OperatorTransformation;
import org.apache.flink.state.api.SavepointReader;
import org.apache.flink.state.api.SavepointWriter;
import org.apache.flink.state.api.functions.KeyedStateBootstrapFunction;
import org.apache.flink.state.api.functions.KeyedStateReaderFunction;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The State Processor API, on a cluster whose configuration names Keystay. */
@ExtendWith(SharedCluster.class)
@SuppressWarnings("SameNameButDifferent") // Each of Flink's functions has its own Context.
class StateProcessorIT {
  private static final int KEYS = 400;

  private final FlinkCluster cluster;
  @TempDir Path directory;

  StateProcessorIT(FlinkCluster cluster) {
    this.cluster = cluster;
  }

  @ParameterizedTest
  @CsvSource({
    "HEAP, hashmap, CHECKPOINT",
    "HEAP, hashmap, NATIVE",
    "ROCKSDB_INCREMENTAL, rocksdb, CHECKPOINT"
  })
  void read_snapshotOfKeystay_findsEveryKey(Backend backend, String type, Snapshot kind)
      throws Exception {
    assertThat(sumsIn(snapshot(backend, kind), keystay(type))).isEqualTo(expectedSums());
  }

  @Test
  void read_exportedSavepoint_needsNoKeystay() throws Exception {
    String exported = directory.resolve("exported").toString();
    ExportSavepoint.main(
        new String[] {snapshot(ROCKSDB_INCREMENTAL, Snapshot.CHECKPOINT), exported});
    assertThat(sumsIn(exported, new Configuration())).isEqualTo(expectedSums());
  }

  @ParameterizedTest
  @ValueSource(strings = {"STREAMING", "BATCH"})
  void modify_nativeSavepointOfTheHeap_keepsItsStateAndAddsMore(String mode) throws Exception {
    String savepoint = snapshot(HEAP, Snapshot.NATIVE);
    String modified = directory.resolve("modified").toString();
    var env = environment(with(keystay("hashmap"), "execution.runtime-mode=" + mode));
    SavepointWriter.fromExistingSavepoint(env, savepoint)
        .withOperator(
            OperatorIdentifier.forUid("added"),
            OperatorTransformation.bootstrapWith(env.fromData(1, 2, 3))
                .keyBy(n -> n, Types.INT)
                .transform(new WriteSum()))
        .write(modified);
    env.execute();
    FileUtils.deleteDirectory(Metadata.fileOf(savepoint).getParent().toFile());

    assertThat(sumsIn(modified, "added", keystay("hashmap"))).isEqualTo(Map.of(1, 1, 2, 2, 3, 3));
    assertThat(sumsIn(modified, keystay("hashmap"))).isEqualTo(expectedSums());
  }

  /** Returns a snapshot of four rounds, whose key groups are not in Flink's ranges. */
  private String snapshot(Backend backend, Snapshot kind) throws Exception {
    try (var job = new CheckedJob(cluster, backend).keys(KEYS).start(2).rescale(3).feed()) {
      return kind.take(job.flink());
    }
  }

  private static Map<Integer, Integer> expectedSums() {
    return IntStream.range(0, KEYS).boxed().collect(Collectors.toMap(key -> key, key -> 1 + 2 + 3));
  }

  private static Configuration keystay(String backend) {
    return Keystay.configure(
        with(new Configuration(), "state.backend.type=" + backend, "jobmanager.scheduler=default"));
  }

  private static StreamExecutionEnvironment environment(Configuration config) {
    with(config, "restart-strategy.type=none", "parallelism.default=2");
    // With the table planner on the class path, Kryo cannot copy the API's own list of operators.
    with(
        config,
        "pipeline.serialization-config=[{org.apache.flink.runtime.checkpoint.OperatorState: {type: kryo,"
            + " kryo-type: default, class: org.apache.flink.api.java.typeutils.runtime.kryo.JavaSerializer}}]");
    return StreamExecutionEnvironment.getExecutionEnvironment(config);
  }

  private static Map<Integer, Integer> sumsIn(String snapshot, Configuration config)
      throws Exception {
    return sumsIn(snapshot, "state", config);
  }

  private static Map<Integer, Integer> sumsIn(String snapshot, String uid, Configuration config)
      throws Exception {
    return SavepointReader.read(environment(config), snapshot)
        .readKeyedState(OperatorIdentifier.forUid(uid), new ReadSum())
        .executeAndCollect(2 * KEYS)
        .stream()
        .collect(Collectors.toMap(sum -> sum.f0, sum -> sum.f1));
  }

  private static ReducingStateDescriptor<Integer> sum() {
    return new ReducingStateDescriptor<>("sum", Integer::sum, Types.INT);
  }

  private static final class ReadSum
      extends KeyedStateReaderFunction<Integer, Tuple2<Integer, Integer>> {
    private static final long serialVersionUID = 1L;

    private transient ReducingState<Integer> sum;

    @Override
    public void open(OpenContext context) {
      sum = getRuntimeContext().getReducingState(sum());
    }

    @Override
    public void readKey(Integer key, Context context, Collector<Tuple2<Integer, Integer>> out)
        throws Exception {
      out.collect(Tuple2.of(key, sum.get()));
    }
  }

  private static final class WriteSum extends KeyedStateBootstrapFunction<Integer, Integer> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(Integer number, Context context) throws Exception {
      getRuntimeContext().getReducingState(sum()).add(number);
    }
  }
}
