package io.keystay.flink.job;

import static io.keystay.testkit.flink.FlinkCluster.with;

import io.keystay.flink.Keystay;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;

/**
 * A job whose final state follows from the number of rounds alone, and the steps of a test on it.
 *
 * <p>Each step takes a snapshot, feeds a round that the snapshot lacks, and makes its change. So a
 * restore must drop that round and then take it again.
 */
public final class CheckedJob implements AutoCloseable {

  /** How the job comes by its keyed edges. */
  public enum Mode {
    STOCK,
    /** A plain keyBy, on Keystay's backend. */
    SETTINGS_ALONE,
    KEYSTAY_KEY_BY
  }

  private final FlinkCluster cluster;
  private final Configuration config;
  private Script script;
  private Mode mode = Mode.KEYSTAY_KEY_BY;
  private boolean everyOperator;
  private boolean heavy = true;
  private boolean backlog;
  private boolean reinterpreting;
  private UnaryOperator<DataStream<Event>> relay = stream -> stream;
  private String uid = "state";
  private FlinkJob job;

  public CheckedJob(FlinkCluster cluster, Backend backend, String... settings) throws IOException {
    this.cluster = cluster;
    this.config = cluster.jobConfig(backend.settings());
    this.script =
        new Script(Files.createTempDirectory(cluster.directory(), "script").toString(), 0);
    keys(1500)
        .set("execution.checkpointing.externalized-checkpoint-retention=RETAIN_ON_CANCELLATION")
        .set("execution.buffer-timeout.interval=10ms")
        .set(settings);
  }

  // Each of these applies from the next submission.

  public CheckedJob set(String... settings) {
    with(config, settings);
    return this;
  }

  public CheckedJob backend(Backend backend) {
    return set(backend.settings());
  }

  /** Chooses between Keystay and stock Flink. */
  public CheckedJob keystay(boolean on) {
    return mode(on ? Mode.KEYSTAY_KEY_BY : Mode.STOCK);
  }

  public CheckedJob mode(Mode chosen) {
    mode = chosen;
    return this;
  }

  public CheckedJob keys(int evenCount) {
    script = new Script(script.directory(), evenCount);
    return this;
  }

  /** Lets the job survive the failures that a test causes. */
  public CheckedJob withRestarts() {
    return set(
        "restart-strategy.type=fixed-delay",
        "restart-strategy.fixed-delay.attempts=100",
        "restart-strategy.fixed-delay.delay=0s");
  }

  /** Lets RocksDB make many tables on several levels, as it does in a large job. */
  public CheckedJob withSmallTables() {
    return set(
        "state.backend.rocksdb.memory.managed=false",
        "state.backend.rocksdb.writebuffer.size=96kb",
        "state.backend.rocksdb.compaction.level.target-file-size-base=96kb",
        "state.backend.rocksdb.compaction.level.max-size-level-base=192kb");
  }

  public CheckedJob withEveryOperator() {
    everyOperator = true;
    return this;
  }

  /** Slows the keyed operator down, so that an unaligned checkpoint finds records in flight. */
  public CheckedJob withBacklog() {
    backlog = true;
    return set("execution.checkpointing.unaligned.enabled=true");
  }

  /** Lets the slow operator go at full speed. */
  public CheckedJob hurry() throws IOException {
    script.orderHurry();
    return this;
  }

  public CheckedJob dawdle() throws IOException {
    script.endHurry();
    return this;
  }

  /** Adds a stateless vertex of this name before the keyed one, with a parallelism of its own. */
  public CheckedJob withRelay(String name, int parallelism) {
    relay = stream -> stream.rebalance().filter(e -> true).name(name).setParallelism(parallelism);
    return this;
  }

  /** Keeps the state two forward edges behind the keyBy, on a stream reinterpreted as keyed. */
  public CheckedJob reinterpreting() {
    reinterpreting = true;
    return this;
  }

  public CheckedJob withoutPayload() {
    heavy = false;
    return this;
  }

  /** Makes Flink leave the keyed state of a snapshot behind. */
  public CheckedJob droppingState() {
    uid = "another";
    return set("execution.state-recovery.ignore-unclaimed-state=true");
  }

  /** Returns how many operators keep state. */
  public int keyedOperators() {
    return 1 + (everyOperator ? EveryOperator.KEYED : 0);
  }

  public FlinkJob flink() {
    return job;
  }

  /** Returns the files of the keyed operator's local copies, in all slots. */
  public List<Path> localCopies() throws Exception {
    JobVertexID source = job.graph().getVerticesTopologically().iterator().next().getJobVertexId();
    return Disk.filesUnder(cluster.directory())
        .filter(file -> file.toString().contains("jid_" + job.id()))
        .filter(file -> !file.toString().contains("vtx_" + source))
        .toList();
  }

  /** Submits the job, and feeds it a round. */
  public CheckedJob start(int parallelism) throws Exception {
    return start(graph(parallelism));
  }

  public CheckedJob start(StreamGraph graph, Path... jars) throws Exception {
    job = cluster.submit(graph, jars);
    return feed();
  }

  /** Submits the job with a snapshot of so many rounds, and waits for nothing. */
  public CheckedJob restore(String snapshot, int rounds, int parallelism) throws Exception {
    script.setRounds(rounds);
    job = cluster.submit(set("execution.state-recovery.path=" + snapshot).graph(parallelism));
    return this;
  }

  /** Lets the source send one more round, and waits until it has. */
  public CheckedJob feed() throws Exception {
    allowRound();
    job.await("the round to be sent", script::allSent);
    return this;
  }

  public void allowRound() throws IOException {
    script.setRounds(script.rounds() + 1);
  }

  public CheckedJob checkpoint() throws Exception {
    job.checkpoint();
    return feed();
  }

  /** Waits until a periodic checkpoint that begins after this call has completed. */
  public void awaitNextCheckpoint() {
    long now = System.currentTimeMillis();
    job.await(
        "a checkpoint",
        () ->
            Optional.ofNullable(job.graph().getCheckpointStatsSnapshot())
                .map(stats -> stats.getHistory().getLatestCompletedCheckpoint())
                .filter(checkpoint -> checkpoint.getTriggerTimestamp() > now)
                .isPresent());
  }

  public CompletedCheckpointStats lastCheckpoint() throws Exception {
    return job.graph().getCheckpointStatsSnapshot().getHistory().getLatestCompletedCheckpoint();
  }

  /** Returns how often the job has restored a snapshot under its present JobManager. */
  public long restores() throws Exception {
    return job.graph().getCheckpointStatsSnapshot().getCounts().getNumberOfRestoredCheckpoints();
  }

  public CheckedJob rescale(int parallelism) throws Exception {
    return step(() -> job.requestParallelism(parallelism, parallelism));
  }

  /** Needs {@link #withRestarts}. */
  public CheckedJob crash() throws Exception {
    return step(this::orderCrash);
  }

  public CheckedJob orderCrash() throws IOException {
    script.orderCrash();
    return this;
  }

  public boolean crashIsPending() {
    return script.crashIsPending();
  }

  /** Makes a change that restarts the job from a new checkpoint. */
  public CheckedJob step(Callable<?> change) throws Exception {
    job.checkpoint();
    hurry().feed();
    job.awaitRestartAfter(change);
    return feed();
  }

  /** Cancels the job, and starts a new one from its snapshot. */
  public CheckedJob resubmit(Snapshot kind, int parallelism) throws Exception {
    return resubmitWithoutWaiting(kind, parallelism).feed();
  }

  public CheckedJob resubmit(String snapshot, int parallelism) throws Exception {
    return resubmitWithoutWaiting(snapshot, parallelism).feed();
  }

  public CheckedJob resubmitWithoutWaiting(Snapshot kind, int parallelism) throws Exception {
    return resubmitWithoutWaiting(kind.take(job), parallelism);
  }

  public CheckedJob resubmitWithoutWaiting(String snapshot, int parallelism) throws Exception {
    feed().close();
    return restore(snapshot, script.rounds(), parallelism);
  }

  /** Ends the input, and returns what the job then reports. */
  public Outcome finish() throws Exception {
    script.orderEnd();
    int rounds = script.rounds();
    return new Outcome(
        Lines.of(job.awaitEnd()),
        IntStream.range(0, script.keys()).boxed().flatMap(key -> truth(key, rounds)));
  }

  public StreamGraph graph(int parallelism) {
    Configuration settings = with(config.clone(), "parallelism.default=" + parallelism);
    if (mode == Mode.SETTINGS_ALONE) {
      with(
          settings,
          "keystay.state.backend=" + settings.getString("state.backend.type", ""),
          "state.backend.type=io.keystay.flink.KeystayBackendFactory");
    } else if (mode == Mode.KEYSTAY_KEY_BY) {
      Keystay.configure(settings);
    }
    var env = StreamExecutionEnvironment.getExecutionEnvironment(settings);
    Function<DataStream<Event>, KeyedStream<Event, Integer>> keyBy =
        mode == Mode.KEYSTAY_KEY_BY
            ? stream -> Keystay.keyBy(stream, Event::key)
            : stream -> stream.keyBy(Event::key);

    DataStream<Event> events =
        relay.apply(
            new Rounds(script)
                .in(env, TypeInformation.of(Event.class), Script.SENDERS)
                .uid("rounds"));
    KeyedStream<Event, Integer> keyed = keyBy.apply(events);
    if (reinterpreting) {
      DataStream<Event> forwarded = keyed.filter(e -> true).filter(e -> true).disableChaining();
      keyed = DataStreamUtils.reinterpretAsKeyedStream(forwarded, Event::key, Types.INT);
    }
    var state = new EveryState(heavy, backlog ? script : null);
    Lines.keep("state", keyed.transform("state", Types.STRING, state).uid(uid));
    if (everyOperator) {
      EveryOperator.add(events, keyed, keyBy);
    }
    return env.getStreamGraph();
  }

  @Override
  public void close() throws Exception {
    if (job != null) {
      job.close();
    }
  }

  private Stream<String> truth(int key, int rounds) {
    return Stream.concat(
        EveryState.truth(key, rounds),
        everyOperator ? EveryOperator.truth(key, rounds) : Stream.empty());
  }
}
