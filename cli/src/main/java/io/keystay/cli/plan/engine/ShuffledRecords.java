package io.keystay.cli.plan.engine;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.apache.datasketches.sampling.VarOptItemsSketch;

/**
 * Turns keys with counts back into a stream of single records, evenly mixed.
 *
 * <p>Bounded load follows recent traffic, so a key's records sent in one burst would all spill. A
 * weighted sample keeps every busy key with its count, and lets a few quiet keys stand for the
 * rest. The stream has their shares, and a limited length whatever the counts add up to.
 */
final class ShuffledRecords {
  private static final int SAMPLED_KEYS = 1 << 18;
  private static final int MAX_RECORDS = 1 << 21;

  /** A key, by the hash that tells it from others and the one that places it. */
  record Key(long identity, long hash) {}

  private final VarOptItemsSketch<Key> sample = VarOptItemsSketch.newInstance(SAMPLED_KEYS);
  private double total;

  void add(long identity, long hash, long records) {
    sample.update(new Key(identity, hash), (double) records);
    total += (double) records;
  }

  void forEach(Consumer<Key> action) {
    double scale = Math.min(1, MAX_RECORDS / total);
    List<Key> records = new ArrayList<>();
    double due = 0;
    for (var key : sample.getSketchSamples()) {
      due += key.getWeight() * scale;
      records.addAll(Collections.nCopies((int) Math.round(due) - records.size(), key.getItem()));
    }
    Collections.shuffle(records, new Random(0));
    records.forEach(action);
  }
}
