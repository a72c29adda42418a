package io.keystay.flink.kafka;

import java.util.UUID;
import java.util.function.Supplier;
import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.eventtime.TimestampAssignerSupplier;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.jspecify.annotations.Nullable;

/** The user's watermark strategy, under the {@link WatermarkCaps} of the source with this id. */
record CappedWatermarks<T>(WatermarkStrategy<T> strategy, UUID source)
    implements WatermarkStrategy<T> {
  @Override
  public TimestampAssigner<T> createTimestampAssigner(TimestampAssignerSupplier.Context context) {
    return strategy.createTimestampAssigner(context);
  }

  @Override
  public WatermarkGenerator<T> createWatermarkGenerator(
      WatermarkGeneratorSupplier.Context context) {
    return new Generator<>(
        () -> strategy.createWatermarkGenerator(context), WatermarkCaps.of(source));
  }

  /** Serves one split, and learns which from its first record. */
  private static final class Generator<T> implements WatermarkGenerator<T>, WatermarkOutput {
    private final Supplier<WatermarkGenerator<T>> generators;
    private final WatermarkCaps caps;
    private WatermarkGenerator<T> generator;
    private int openings;
    private WatermarkCaps.@Nullable Split split;
    private long emitted = Long.MIN_VALUE;
    private boolean idle;

    @SuppressWarnings("NullAway.Init") // Set before each call of the user's generator.
    private WatermarkOutput output;

    Generator(Supplier<WatermarkGenerator<T>> generators, WatermarkCaps caps) {
      this.generators = generators;
      this.caps = caps;
      this.generator = generators.get();
      this.openings = caps.openings();
    }

    @Override
    public void onEvent(T event, long timestamp, WatermarkOutput given) {
      split = caps.current;
      output = given;
      generator.onEvent(event, timestamp, this);
    }

    @Override
    public void onPeriodicEmit(WatermarkOutput given) {
      if (split == null && openings != caps.openings()) {
        // This may be the split that was opened, whose time behind the gate was no idleness.
        openings = caps.openings();
        generator = generators.get();
      }
      output = given;
      generator.onPeriodicEmit(this);
      if (split != null && split.allowed() > emitted) {
        emit(split.allowed());
        if (idle) {
          output.markIdle();
        }
      }
    }

    @Override
    public void emitWatermark(Watermark watermark) {
      if (split != null) {
        split.generated(watermark.getTimestamp());
      }
      if (split == null ? !caps.anyCapped() : !split.isCapped()) {
        idle = false;
        emit(watermark.getTimestamp());
      } else if (split != null && idle) {
        markActive();
      }
    }

    private void emit(long watermark) {
      emitted = Math.max(emitted, watermark);
      output.emitWatermark(new Watermark(watermark));
    }

    @Override
    public void markIdle() {
      idle = true;
      output.markIdle();
    }

    @Override
    public void markActive() {
      idle = false;
      output.markActive();
    }
  }
}
