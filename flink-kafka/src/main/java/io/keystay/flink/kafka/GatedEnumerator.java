package io.keystay.flink.kafka;

import io.keystay.kafka.internal.client.ControlTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.connector.kafka.source.enumerator.KafkaSourceEnumState;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The Kafka source's enumerator, which also gathers the readers' {@link Progress} and sends them
 * each new {@link Verdict}. It adds no state: after a restore, the readers report their splits.
 */
final class GatedEnumerator implements SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> {
  private static final Logger LOG = LoggerFactory.getLogger(GatedSource.class);
  private static final Duration ROUND = Duration.ofSeconds(1);

  private final SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> enumerator;
  private final SplitEnumeratorContext<KafkaPartitionSplit> context;
  private final Map<String, String> settings;
  private final Thread thread = new Thread(this::judgeUntilClosed, "keystay-flink-gate");
  private final Semaphore news = new Semaphore(0);
  private volatile Progress progress = Progress.NONE;
  private volatile boolean closed;

  // For the coordinator's thread.
  private Verdict sent = Verdict.NONE;
  private boolean asked;

  GatedEnumerator(
      SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> enumerator,
      SplitEnumeratorContext<KafkaPartitionSplit> context,
      Map<String, String> settings) {
    this.enumerator = enumerator;
    this.context = context;
    this.settings = settings;
  }

  @Override
  public void start() {
    enumerator.start();
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void handleSourceEvent(int subtask, SourceEvent event) {
    if (event instanceof Progress report) {
      progress = progress.then(report);
      asked |= report.asks();
      news.release();
    } else {
      enumerator.handleSourceEvent(subtask, event);
    }
  }

  /** Runs on a thread of its own, so that a slow broker delays no checkpoint. */
  private void judgeUntilClosed() {
    try (var judge = new Judge(settings)) {
      while (!closed) {
        try {
          boolean unused = news.tryAcquire(ROUND.toMillis(), TimeUnit.MILLISECONDS);
          news.drainPermits();
          Progress judged = progress;
          Verdict verdict = judge.judge(judged);
          context.runInCoordinatorThread(() -> send(verdict));
          judge.announce(verdict, judged);
        } catch (RetriableException e) {
          LOG.warn("The gate cannot reach Kafka, and keeps trying", e);
        } catch (InterruptedException | InterruptException closing) {
          Thread.interrupted(); // The announcement has yet to be withdrawn.
        }
      }
    } catch (RuntimeException e) {
      if (!closed) {
        context.runInCoordinatorThread(
            () -> {
              throw new FlinkRuntimeException("The gate cannot follow " + ControlTopic.NAME, e);
            });
      }
    }
  }

  private void send(Verdict verdict) {
    if (!closed && (asked || !verdict.equals(sent))) {
      if (!verdict.held().equals(sent.held())) {
        LOG.info("The gate now holds these partitions: {}", verdict.held());
      }
      sent = verdict;
      asked = false;
      context
          .registeredReaders()
          .keySet()
          .forEach(id -> context.sendEventToSourceReader(id, verdict));
    }
  }

  @Override
  public void close() throws IOException {
    closed = true;
    thread.interrupt();
    try (enumerator) {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  // All that follows only delegates.

  @Override
  public void handleSplitRequest(int subtask, @Nullable String host) {
    enumerator.handleSplitRequest(subtask, host);
  }

  @Override
  public void addSplitsBack(List<KafkaPartitionSplit> splits, int subtask) {
    enumerator.addSplitsBack(splits, subtask);
  }

  @Override
  public void addReader(int subtask) {
    enumerator.addReader(subtask);
  }

  @Override
  public KafkaSourceEnumState snapshotState(long checkpointId) throws Exception {
    return enumerator.snapshotState(checkpointId);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    enumerator.notifyCheckpointComplete(checkpointId);
  }
}
