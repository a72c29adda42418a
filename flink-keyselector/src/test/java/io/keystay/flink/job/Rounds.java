package io.keystay.flink.job;

import io.keystay.testkit.flink.ScriptedSource;
import java.io.IOException;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Sends as many rounds as the script allows, exactly once. No watermark comes before the end. */
final class Rounds extends ScriptedSource<Event> {
  private static final long serialVersionUID = 1L;

  private final Script script;
  private transient int allowed;
  private transient int reported;

  Rounds(Script script) {
    this.script = script;
  }

  @Override
  protected boolean play(int step) throws IOException {
    int sender = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    int keys = script.keys() / Script.SENDERS;
    if (step >= allowed * keys) {
      if (reported != step / keys) {
        reported = step / keys;
        script.reportSent(sender, reported);
      }
      if (script.takeCrash()) {
        throw new IllegalStateException("The script ordered a crash");
      }
      allowed = script.rounds();
      if (step >= allowed * keys) {
        return false;
      }
    }
    var event = new Event(step % keys * Script.SENDERS + sender, step / keys);
    output.collect(new StreamRecord<>(event, event.round()));
    return true;
  }

  @Override
  protected boolean hasEnded() {
    return script.hasEnded();
  }
}
