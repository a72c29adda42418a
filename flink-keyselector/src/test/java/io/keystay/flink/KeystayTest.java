package io.keystay.flink;

import static io.keystay.testkit.flink.FlinkCluster.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.api.common.InvalidProgramException;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.runtime.jobgraph.JobEdge;
import org.apache.flink.runtime.jobgraph.JobVertex;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What is set and refused while a job is still being built. */
@Tag("core")
class KeystayTest {
  public record Timeout(String name, TimeUnit unit) {}

  @SuppressWarnings("ArrayRecordComponent")
  public record Digest(byte[] bytes) {}

  public record Units(List<TimeUnit> units) {}

  public record Name(String first, int number) {}

  public record NamedTimeout(TimeUnit unit) {
    @Override
    public int hashCode() {
      return unit.name().hashCode();
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof NamedTimeout that && unit == that.unit;
    }
  }

  @Test
  void build_runsTheFlinkThatItNames() {
    String running = EnvironmentInformation.getVersion();
    assertThat(running).isEqualTo(System.getProperty("tested.flink.version", running));
  }

  @Test
  void configure_wrapsTheBackendAndTurnsOnLocality() {
    Configuration config = Keystay.configure(config("state.backend.type=rocksdb"));

    assertThat(config.toMap())
        .isEqualTo(
            Map.of(
                "state.backend.type", "io.keystay.flink.KeystayBackendFactory",
                "keystay.state.backend", "rocksdb",
                "jobmanager.scheduler", "Adaptive",
                "execution.state-recovery.from-local", "true"));
    assertThat(Keystay.isConfigured(config)).isTrue();
    assertThat(Keystay.configure(config.clone())).as("a second time").isEqualTo(config);
  }

  @Test
  void configure_keepsWhatTheUserChose() {
    Configuration config =
        config("jobmanager.scheduler=Default", "execution.state-recovery.from-local=false");
    assertThat(Keystay.configure(config.clone()).toMap()).containsAllEntriesOf(config.toMap());
  }

  @ParameterizedTest
  @CsvSource({
    "state.backend.type=forst, Use hashmap or rocksdb",
    "state.backend.rocksdb.timer-service.factory=HEAP, timer-service.factory to ROCKSDB",
    "state.changelog.enabled=true, Set state.changelog.enabled to false",
    "execution.checkpointing.file-merging.enabled=true, file-merging.enabled to false",
    "execution.runtime-mode=BATCH, Set execution.runtime-mode to STREAMING"
  })
  void configure_unsupportedSetting_isRefusedAndChangesNothing(String setting, String wayOut) {
    Configuration config = config("state.backend.type=rocksdb", setting);
    Configuration before = config.clone();

    assertThatExceptionOfType(IllegalConfigurationException.class)
        .isThrownBy(() -> Keystay.configure(config))
        .withMessageContaining(wayOut);
    assertThat(config).isEqualTo(before);
  }

  @Test
  void keyBy_jobNamesAStockBackend_isRefused() {
    assertThatExceptionOfType(IllegalConfigurationException.class)
        .isThrownBy(() -> Keystay.keyBy(numbers(config("state.backend.type=hashmap")), n -> n))
        .withMessageContaining("Call Keystay.configure(config)");
  }

  /** The Kubernetes autoscaler reads this name, and then picks divisors of the key groups. */
  @Test
  void keyBy_inTheJobGraph_isAHashEdge() {
    DataStream<Long> numbers = numbers(config());
    Keystay.keyBy(numbers, n -> n).filter(n -> true);

    assertThat(numbers.getExecutionEnvironment().getStreamGraph().getJobGraph().getVertices())
        .flatMap(JobVertex::getInputs)
        .map(JobEdge::getShipStrategyName)
        .containsExactly("HASH");
  }

  static Stream<TypeInformation<?>> keysHashedByIdentity() {
    return Stream.of(
        Types.ENUM(TimeUnit.class),
        Types.GENERIC(TimeUnit.class),
        Types.PRIMITIVE_ARRAY(Types.BYTE),
        Types.OBJECT_ARRAY(Types.STRING),
        Types.TUPLE(Types.INT, Types.ENUM(TimeUnit.class)),
        Types.ROW(Types.ENUM(TimeUnit.class)),
        Types.LIST(Types.ENUM(TimeUnit.class)),
        Types.MAP(Types.STRING, Types.PRIMITIVE_ARRAY(Types.INT)),
        TypeInformation.of(Timeout.class),
        TypeInformation.of(Digest.class),
        TypeInformation.of(Units.class));
  }

  @ParameterizedTest
  @MethodSource("keysHashedByIdentity")
  void keyBy_keyWhoseHashDiffersBetweenJvms_isRefused(TypeInformation<?> type) {
    assertThatExceptionOfType(InvalidProgramException.class)
        .isThrownBy(() -> Keystay.keyBy(numbers(config()), n -> null, type))
        .withMessageContaining("differs between JVMs")
        .withMessageContaining("Key by an enum's name()");
  }

  static Stream<TypeInformation<?>> keysHashedByValue() {
    return Stream.of(
        Types.STRING,
        Types.TUPLE(Types.INT, Types.STRING),
        Types.LIST(Types.LONG),
        TypeInformation.of(Name.class),
        TypeInformation.of(NamedTimeout.class));
  }

  @ParameterizedTest
  @MethodSource("keysHashedByValue")
  void keyBy_keyWithAStableHash_isAccepted(TypeInformation<?> type) {
    assertThat(Keystay.keyBy(numbers(config()), n -> null, type).getKeyType()).isEqualTo(type);
  }

  private static Configuration config(String... settings) {
    return with(new Configuration(), settings);
  }

  private static DataStream<Long> numbers(Configuration config) {
    return StreamExecutionEnvironment.getExecutionEnvironment(config).fromSequence(0, 9);
  }
}
