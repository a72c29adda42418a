package io.keystay.testkit.flink;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * A source that plays a numbered list of steps exactly once, while a test adds to the list.
 *
 * <p>It is an operator behind a source of ticks, since Flink's simple interface for sources has
 * another name in 1.20 than in 2.x. Its parallelism must stay the same.
 */
public abstract class ScriptedSource<T> extends AbstractStreamOperator<T>
    implements OneInputStreamOperator<Long, T> {
  private static final long serialVersionUID = 1L;
  private static final int IDLE_MILLIS = 10;

  @SuppressWarnings("NullAway.Init") // Set in initializeState.
  private transient ListState<Integer> saved;

  private int position;

  /** Plays the step with this number to {@code output}, or returns false if there is none yet. */
  protected abstract boolean play(int step) throws Exception;

  /** Returns whether all steps have been added. This is called on a copy that does not run. */
  protected abstract boolean hasEnded();

  /** Adds this source to a job. */
  public SingleOutputStreamOperator<T> in(
      StreamExecutionEnvironment env, TypeInformation<T> type, int parallelism) {
    return env.fromSource(new Ticks(this), WatermarkStrategy.noWatermarks(), "ticks", Types.LONG)
        .setParallelism(parallelism)
        .transform("script", type, new Chained<>(this))
        .setParallelism(parallelism);
  }

  @Override
  public void processElement(StreamRecord<Long> tick) throws Exception {
    if (play(position)) {
      position++;
    } else {
      Thread.sleep(IDLE_MILLIS);
    }
  }

  /** The ticks have one watermark, at their end. */
  @Override
  public void processWatermark(Watermark end) throws Exception {
    while (play(position)) {
      position++;
    }
    super.processWatermark(end);
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    saved =
        context.getOperatorStateStore().getListState(new ListStateDescriptor<>("sent", Types.INT));
    saved.get().forEach(restored -> position = restored);
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    saved.update(List.of(position));
  }

  /** Flink 1.20 starts a new chain at an operator unless its factory says otherwise. */
  private static final class Chained<T> extends SimpleOperatorFactory<T>
      implements OneInputStreamOperatorFactory<Long, T> {
    private static final long serialVersionUID = 1L;

    Chained(ScriptedSource<T> script) {
      super(script);
      setChainingStrategy(ChainingStrategy.ALWAYS);
    }
  }

  /** Borrows the enumerator of a stock source, and ignores its splits. */
  private static final class Ticks extends NumberSequenceSource {
    private static final long serialVersionUID = 1L;

    private final ScriptedSource<?> script;

    Ticks(ScriptedSource<?> script) {
      super(0, 0);
      this.script = script;
    }

    @Override
    public Boundedness getBoundedness() {
      return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context) {
      return new SourceReader<>() {
        @Override
        public InputStatus pollNext(ReaderOutput<Long> output) {
          output.collect(0L);
          return script.hasEnded() ? InputStatus.END_OF_INPUT : InputStatus.MORE_AVAILABLE;
        }

        @Override
        public CompletableFuture<Void> isAvailable() {
          return CompletableFuture.completedFuture(null);
        }

        @Override
        public List<NumberSequenceSplit> snapshotState(long checkpointId) {
          return List.of();
        }

        @Override
        public void start() {}

        @Override
        public void addSplits(List<NumberSequenceSplit> splits) {}

        @Override
        public void notifyNoMoreSplits() {}

        @Override
        public void close() {}
      };
    }
  }
}
