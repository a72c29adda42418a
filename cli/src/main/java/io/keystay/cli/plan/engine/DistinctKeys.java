package io.keystay.cli.plan.engine;

import io.keystay.cli.report.Figure;
import org.apache.datasketches.tuple.Summary;
import org.apache.datasketches.tuple.TupleSketchIterator;
import org.apache.datasketches.tuple.UpdatableSketch;
import org.apache.datasketches.tuple.UpdatableSketchBuilder;
import org.apache.datasketches.tuple.UpdatableSummary;

/**
 * Counts distinct keys, and the share of them that bear a mark.
 *
 * <p>A tuple sketch holds every key until it is nearly twice its nominal size, and from then on a
 * fair sample of them. All shares come from that one sample, so they agree with each other.
 */
final class DistinctKeys {
  private static final int NOMINAL_KEYS = 1 << 19;

  private final UpdatableSketch<Integer, Marks> sketch =
      new UpdatableSketchBuilder<Integer, Marks>(Marks::new)
          .setNominalEntries(NOMINAL_KEYS)
          .build();

  /** Adds a record of the key with this hash, and adds some bits to the key's marks. */
  void add(long hash, int marks) {
    sketch.update(hash, marks);
  }

  /** Returns the number of keys, which an estimate must not put above that of the records. */
  Figure count(long records) {
    return new Figure(
        Math.min((double) records, Math.rint(sketch.getEstimate())), sketch.isEstimationMode());
  }

  Figure share(int mark, boolean isEstimate) {
    int marked = 0;
    for (TupleSketchIterator<Marks> keys = sketch.iterator(); keys.next(); ) {
      marked += (keys.getSummary().bits & mark) == 0 ? 0 : 1;
    }
    return new Figure(
        (double) marked / sketch.getRetainedEntries(), isEstimate || sketch.isEstimationMode());
  }

  private static final class Marks implements UpdatableSummary<Integer> {
    private int bits;

    @Override
    public Marks update(Integer more) {
      bits |= more;
      return this;
    }

    @Override
    public Summary copy() {
      return new Marks().update(bits);
    }

    @Override
    public byte[] toByteArray() {
      return new byte[] {(byte) bits};
    }
  }
}
