package io.keystay.benchmarks.flink;

import static java.util.Objects.requireNonNull;

import io.keystay.flink.Keystay;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;

/**
 * A job that stores a kilobyte for each key, and then probes some keys over and over. A probe that
 * finds no state fails the job. The cluster runs in this JVM, so one such job runs at a time.
 */
final class StatefulJob implements AutoCloseable {
  private static final int VALUE_BYTES = 1000;
  static final int PROBED_KEYS = 10_000;

  private record Location(String taskManager, int parallelism) {}

  private record Subtask(int index, int parallelism) {}

  private static final LongAdder STORED = new LongAdder();
  private static final Map<Long, Location> LOCATIONS = new ConcurrentHashMap<>();
  private static final Map<Subtask, Long> FIRST_RECORD_NANOS = new ConcurrentHashMap<>();
  private static final AtomicLong KEYS_TO_STORE = new AtomicLong();

  private final FlinkJob job;

  /** Stores so many keys, or none if the configuration names a snapshot that has them. */
  @SuppressWarnings("deprecation")
  StatefulJob(FlinkCluster cluster, Configuration config, boolean keystay, long keys)
      throws Exception {
    STORED.reset();
    LOCATIONS.clear();
    KEYS_TO_STORE.set(keys);
    var env =
        StreamExecutionEnvironment.getExecutionEnvironment(
            keystay ? Keystay.configure(config) : config);
    DataStream<Long> records = env.setBufferTimeout(5).addSource(new Keys());
    KeySelector<Long, Long> key = Math::abs;
    (keystay ? Keystay.keyBy(records, key, Types.LONG) : records.keyBy(key, Types.LONG))
        .filter(new Store());
    job = cluster.submit(env);
    job.await("all keys to be stored", () -> STORED.sum() == keys);
    awaitProbes(env.getParallelism());
  }

  /** What one rescale cost. */
  record Rescale(double keysMoved, Duration downtime) {}

  String checkpoint() throws Exception {
    return job.checkpoint();
  }

  long checkpointBytes() throws Exception {
    var history = job.graph().getCheckpointStatsSnapshot().getHistory();
    return requireNonNull(history.getLatestCompletedCheckpoint()).getStateSize();
  }

  /** The downtime runs from the request until every subtask has processed a record. */
  Rescale rescale(int parallelism) throws Exception {
    Map<Long, Location> before = Map.copyOf(LOCATIONS);
    FIRST_RECORD_NANOS.clear();
    long start = System.nanoTime();
    job.requestParallelism(parallelism, parallelism);
    awaitProbes(parallelism);
    long end = Collections.max(FIRST_RECORD_NANOS.values());
    long moved =
        before.entrySet().stream()
            .filter(key -> !key.getValue().taskManager().equals(placeOf(key.getKey())))
            .count();
    return new Rescale((double) moved / before.size(), Duration.ofNanos(end - start));
  }

  @Override
  public void close() throws Exception {
    job.close();
  }

  private static String placeOf(long key) {
    return requireNonNull(LOCATIONS.get(key)).taskManager();
  }

  private void awaitProbes(int parallelism) {
    job.await(
        "all probes at parallelism " + parallelism,
        () ->
            LOCATIONS.size() == PROBED_KEYS
                && LOCATIONS.values().stream().allMatch(s -> s.parallelism() == parallelism));
  }

  /** Sends each key to store as a negative number, and then each probe as a positive one. */
  @SuppressWarnings("deprecation") // The newer interface takes five classes to say the same.
  private static final class Keys implements SourceFunction<Long> {
    private static final long serialVersionUID = 1L;
    private static final int PROBES_PER_PAUSE = 100;

    private volatile boolean cancelled;

    @Override
    public void run(SourceContext<Long> out) throws InterruptedException {
      LongStream.rangeClosed(1, KEYS_TO_STORE.getAndSet(0)).forEach(key -> send(-key, out));
      for (long probe = 0; !cancelled; probe++) {
        send(1 + probe % PROBED_KEYS, out);
        if (probe % PROBES_PER_PAUSE == 0) {
          Thread.sleep(10);
        }
      }
    }

    private static void send(long record, SourceContext<Long> out) {
      synchronized (out.getCheckpointLock()) {
        out.collect(record);
      }
    }

    @Override
    public void cancel() {
      cancelled = true;
    }
  }

  @SuppressWarnings("NullAway.Init") // Set in open.
  private static final class Store extends RichFilterFunction<Long> {
    private static final long serialVersionUID = 1L;

    private transient ValueState<byte[]> value;
    private transient Location here;
    private transient Subtask subtask;
    private transient boolean started;

    @Override
    public void open(OpenContext unused) {
      var context = getRuntimeContext();
      int parallelism = context.getTaskInfo().getNumberOfParallelSubtasks();
      subtask = new Subtask(context.getTaskInfo().getIndexOfThisSubtask(), parallelism);
      here =
          new Location(
              String.valueOf(context.getMetricGroup().getAllVariables().get("<tm_id>")),
              parallelism);
      value =
          context.getState(
              new ValueStateDescriptor<>("value", BytePrimitiveArraySerializer.INSTANCE));
    }

    @Override
    public boolean filter(Long record) throws IOException {
      if (record < 0) {
        byte[] bytes = new byte[VALUE_BYTES];
        new SplittableRandom(record).nextBytes(bytes);
        value.update(bytes);
        STORED.increment();
      } else if (value.value() == null) {
        throw new IllegalStateException("Key " + record + " has lost its state");
      } else {
        if (!started) {
          started = true;
          FIRST_RECORD_NANOS.put(subtask, System.nanoTime());
        }
        LOCATIONS.put(record, here);
      }
      return false;
    }
  }
}
