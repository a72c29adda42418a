package io.keystay.flink.internal.restore;

import io.keystay.flink.internal.assignment.KeyGroups;
import io.keystay.flink.internal.snapshot.Envelope;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.jspecify.annotations.Nullable;

/**
 * One handle from the JobManager, as a source of key groups.
 *
 * @param held the groups that have data in it
 * @param offered those of them that this subtask may take
 * @param pinned whether no other subtask was offered them, so that this one must take them
 * @param remote gives the wrapped backend's handle, or null if that had no state
 * @param local this slot's copy, if it has one
 */
record Source(
    BitSet held,
    BitSet offered,
    boolean pinned,
    Supplier<@Nullable KeyedStateHandle> remote,
    @Nullable KeyedStateHandle local) {

  /** Reads a snapshot that Keystay wrote. */
  static Source of(Envelope envelope, boolean pinned, @Nullable KeyedStateHandle local) {
    BitSet groups = envelope.writer().groups();
    return new Source(groups, groups, pinned, envelope::unwrap, local);
  }

  /** Reads any snapshot without a local copy, for a subtask that has this range in stock Flink. */
  static Source of(KeyedStateHandle handle, KeyGroupRange range) throws IOException {
    if (Envelope.isEnvelope(handle)) {
      return of(Envelope.open(handle), false, null);
    }
    if (handle instanceof KeyGroupsSavepointStateHandle savepoint) {
      // Flink writes canonical savepoints itself, so Keystay's have no envelope either. They need
      // none: an offset of zero marks an empty group, which may go to anyone.
      BitSet filled = new BitSet();
      savepoint.getGroupRangeOffsets().forEach(offset -> filled.set(offset.f0, offset.f1 != 0));
      return new Source(filled, filled, true, () -> handle, null);
    }
    BitSet held = KeyGroups.of(handle.getKeyGroupRange());
    return new Source(held, KeyGroups.common(held, KeyGroups.of(range)), true, () -> handle, null);
  }

  /** Returns this source with only these of its groups, and all of those pinned. */
  Source narrowedTo(BitSet groups) {
    return new Source(held, KeyGroups.common(offered, groups), true, remote, local);
  }

  /** Picks what to load, and fails sooner than lose a key group or load one twice. */
  static List<SnapshotPart> partsOf(List<Source> sources, BitSet owned, boolean suspect) {
    List<SnapshotPart> parts = new ArrayList<>();
    BitSet found = new BitSet();
    for (Source source : sources) {
      BitSet wanted = KeyGroups.common(source.offered(), owned);
      requireNone(KeyGroups.common(wanted, found), "are in two snapshots");
      found.or(wanted);
      if (source.pinned()) {
        requireNone(
            KeyGroups.without(source.offered(), owned), "went to a subtask that cannot read them");
      }
      KeyedStateHandle remote = wanted.isEmpty() ? null : source.remote().get();
      if (remote != null) {
        parts.add(new SnapshotPart(remote, source.local(), suspect, source.held(), wanted));
      }
    }
    if (!sources.stream().allMatch(Source::pinned)) {
      requireNone(
          KeyGroups.without(owned, found),
          "are in no snapshot. If some subtasks had finished when it was taken, restore it at the"
              + " parallelism that the job had then. Otherwise restore what"
              + " io.keystay.flink.ExportSavepoint makes of it");
    }
    return parts;
  }

  private static void requireNone(BitSet groups, String fault) {
    if (!groups.isEmpty()) {
      throw new IllegalStateException("Keystay stopped: key groups " + groups + " " + fault + ".");
    }
  }
}
