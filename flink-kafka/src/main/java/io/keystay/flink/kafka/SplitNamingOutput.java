package io.keystay.flink.kafka;

import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;
import org.jspecify.annotations.Nullable;

/** A reader's output, which tells the watermark generators whose record they are about to see. */
final class SplitNamingOutput<T> implements ReaderOutput<T> {
  private final ReaderOutput<T> main;
  private final SourceOutput<T> output;
  private final WatermarkCaps caps;
  private final WatermarkCaps.@Nullable Split split;

  SplitNamingOutput(ReaderOutput<T> main, WatermarkCaps caps) {
    this(main, main, caps, null);
  }

  private SplitNamingOutput(
      ReaderOutput<T> main,
      SourceOutput<T> output,
      WatermarkCaps caps,
      WatermarkCaps.@Nullable Split split) {
    this.main = main;
    this.output = output;
    this.caps = caps;
    this.split = split;
  }

  @Override
  public SourceOutput<T> createOutputForSplit(String splitId) {
    return new SplitNamingOutput<>(
        main, main.createOutputForSplit(splitId), caps, caps.of(splitId));
  }

  @Override
  public void collect(T record) {
    caps.current = split;
    output.collect(record);
  }

  @Override
  public void collect(T record, long timestamp) {
    caps.current = split;
    output.collect(record, timestamp);
  }

  // All that follows only delegates.

  @Override
  public void releaseOutputForSplit(String splitId) {
    main.releaseOutputForSplit(splitId);
  }

  @Override
  public void emitWatermark(Watermark watermark) {
    output.emitWatermark(watermark);
  }

  @Override
  public void markIdle() {
    output.markIdle();
  }

  @Override
  public void markActive() {
    output.markActive();
  }
}
