package io.keystay.flink.kafka;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each split from the Kafka source's reader until a {@link Verdict} opens it.
 *
 * <p>A key's old and new partitions may be read by different subtasks, whose records race each
 * other through the job. So progress counts only once a checkpoint has completed: by then every
 * operator has processed all that came before its barrier.
 */
final class GatedReader<T> implements SourceReader<T, KafkaPartitionSplit> {
  private final SourceReader<T, KafkaPartitionSplit> reader;
  private final SourceReaderContext context;
  private final WatermarkCaps caps;
  private final Map<TopicPartition, KafkaPartitionSplit> waiting = new HashMap<>();
  private final NavigableMap<Long, Progress> checkpoints = new TreeMap<>();
  private Verdict verdict = Verdict.NONE;
  private @Nullable ReaderOutput<T> output;

  GatedReader(
      SourceReader<T, KafkaPartitionSplit> reader,
      SourceReaderContext context,
      WatermarkCaps caps) {
    this.reader = reader;
    this.context = context;
    this.caps = caps;
  }

  /** The splits begin at a completed checkpoint, or where the job was told to begin. */
  @Override
  public void addSplits(List<KafkaPartitionSplit> splits) {
    splits.forEach(split -> waiting.put(split.getTopicPartition(), split));
    var begun = splits.stream().filter(split -> split.getStartingOffset() > 0).toList();
    context.sendSourceEventToCoordinator(
        new Progress(offsetsOf(splits), Set.copyOf(offsetsOf(begun).keySet()), true));
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    if (event instanceof Verdict latest) {
      verdict = latest;
      if (output != null) {
        follow(output);
      }
    } else {
      reader.handleSourceEvents(event);
    }
  }

  @Override
  public InputStatus pollNext(ReaderOutput<T> given) throws Exception {
    if (output == null) {
      output = new SplitNamingOutput<>(given, caps);
      follow(output);
    }
    return reader.pollNext(output);
  }

  /** A held split need not hold the watermark, since the caps on the splits before it do. */
  private void follow(ReaderOutput<T> out) {
    List<KafkaPartitionSplit> opened = new ArrayList<>();
    for (KafkaPartitionSplit split : waiting.values()) {
      if (verdict.open().contains(split.getTopicPartition())) {
        opened.add(split);
        out.createOutputForSplit(split.splitId()).markActive();
      }
    }
    caps.set(verdict.caps(), !opened.isEmpty());
    for (KafkaPartitionSplit split : waiting.values()) {
      if (verdict.held().contains(split.getTopicPartition())) {
        out.createOutputForSplit(split.splitId()).markIdle();
      }
    }
    if (!opened.isEmpty()) {
      opened.forEach(split -> waiting.remove(split.getTopicPartition()));
      reader.addSplits(opened);
    }
  }

  @Override
  public List<KafkaPartitionSplit> snapshotState(long checkpointId) {
    List<KafkaPartitionSplit> splits = new ArrayList<>(reader.snapshotState(checkpointId));
    splits.forEach(split -> caps.of(split.splitId()).mark(split.getStartingOffset()));
    Set<TopicPartition> reading = Set.copyOf(offsetsOf(splits).keySet());
    splits.addAll(waiting.values());
    checkpoints.put(checkpointId, new Progress(offsetsOf(splits), reading, false));
    return splits;
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    reader.notifyCheckpointComplete(checkpointId);
    Progress progress = checkpoints.get(checkpointId);
    if (progress != null) {
      context.sendSourceEventToCoordinator(progress);
    }
    checkpoints.headMap(checkpointId, true).clear();
  }

  @Override
  public void notifyCheckpointAborted(long checkpointId) throws Exception {
    reader.notifyCheckpointAborted(checkpointId);
    checkpoints.remove(checkpointId);
  }

  private static Map<TopicPartition, Long> offsetsOf(List<KafkaPartitionSplit> splits) {
    return Map.copyOf(
        splits.stream()
            .collect(
                Collectors.toMap(
                    KafkaPartitionSplit::getTopicPartition,
                    KafkaPartitionSplit::getStartingOffset)));
  }

  // All that follows only delegates.

  @Override
  public void start() {
    reader.start();
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return reader.isAvailable();
  }

  @Override
  public void notifyNoMoreSplits() {
    reader.notifyNoMoreSplits();
  }

  @Override
  public void close() throws Exception {
    reader.close();
  }
}
