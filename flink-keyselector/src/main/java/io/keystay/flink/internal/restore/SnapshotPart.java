package io.keystay.flink.internal.restore;

import java.util.BitSet;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.jspecify.annotations.Nullable;

/**
 * The part of one earlier subtask's snapshot that this subtask must load.
 *
 * @param remote the wrapped backend's handle
 * @param local this slot's copy of it, if it has one
 * @param suspect whether that copy may be why the slot's last task failed
 * @param held the key groups in the snapshot
 * @param wanted those of them to load; never empty
 */
public record SnapshotPart(
    KeyedStateHandle remote,
    @Nullable KeyedStateHandle local,
    boolean suspect,
    BitSet held,
    BitSet wanted) {
  SnapshotPart withoutLocal() {
    return new SnapshotPart(remote, null, false, held, wanted);
  }
}
