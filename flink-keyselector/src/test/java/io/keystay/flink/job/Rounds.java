package io.keystay.flink.job;

import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;

/** Sends as many rounds as the script allows, exactly once. No watermark comes before the end. */
@SuppressWarnings("deprecation") // The newer interface takes five classes to say the same.
final class Rounds extends RichParallelSourceFunction<Event> implements CheckpointedFunction {
  private static final long serialVersionUID = 1L;

  private final Script script;
  private transient ListState<Integer> saved;
  private int sent;
  private volatile boolean cancelled;

  Rounds(Script script) {
    this.script = script;
  }

  @Override
  public void run(SourceContext<Event> out) throws Exception {
    int sender = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    int keys = script.keys() / Script.SENDERS;
    while (!cancelled) {
      boolean last = script.hasEnded();
      int rounds = script.rounds();
      if (script.takeCrash()) {
        throw new IllegalStateException("The script ordered a crash");
      }
      if (sent < rounds * keys) {
        while (sent < rounds * keys && !cancelled) {
          synchronized (out.getCheckpointLock()) {
            var event = new Event(sent % keys * Script.SENDERS + sender, sent / keys);
            out.collectWithTimestamp(event, event.round());
            sent++;
          }
        }
        script.reportSent(sender, sent / keys);
      } else if (last) {
        return;
      } else {
        Thread.sleep(15);
      }
    }
  }

  @Override
  public void cancel() {
    cancelled = true;
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    saved.update(List.of(sent));
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    saved =
        context.getOperatorStateStore().getListState(new ListStateDescriptor<>("sent", Types.INT));
    saved.get().forEach(count -> sent = count);
  }
}
