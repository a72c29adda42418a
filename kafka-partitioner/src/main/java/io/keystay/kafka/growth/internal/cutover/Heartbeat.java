package io.keystay.kafka.growth.internal.cutover;

import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.RunRecord;
import java.time.Instant;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a run's record fresh, on a thread of its own, and deletes it in the end. Thread-safe. */
final class Heartbeat implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Heartbeat.class);

  private final ControlWriter writer;
  private final String run;
  private final Thread thread = new Thread(this::run, "keystay-grow-heartbeat");
  private volatile String step;

  /** The first record is stored when this returns, so no growth names a run that has none. */
  Heartbeat(ControlWriter writer, String run, String step) {
    this.writer = writer;
    this.run = run;
    this.step = step;
    beat();
    thread.setDaemon(true);
    thread.start();
  }

  void setStep(String description) {
    step = description;
  }

  private void run() {
    while (true) {
      try {
        Blocking.sleep(RunRecord.PERIOD);
        beat();
      } catch (InterruptException closing) {
        return;
      } catch (KafkaException e) {
        LOG.warn("Could not record that the growth is running, and will try again", e);
      }
    }
  }

  private void beat() {
    writer.put(new RunRecord(run, step, Instant.now()).toControlRecord());
  }

  @Override
  public void close() {
    thread.interrupt();
    try {
      thread.join();
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
    writer.delete(RunRecord.key(run));
  }
}
