package io.keystay.flink.internal.assignment;

import java.io.Serializable;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * What one subtask behind a keyed edge reports as it starts.
 *
 * @param checkpoint the id of the snapshot that it restores, or -1
 * @param pinned the key groups whose data Flink gave to this subtask alone
 * @param preferred the key groups that it would like to keep, mostly those on its slot's disk
 * @param obstacle why the operator must keep Flink's ranges, if this subtask knows a reason
 */
public record Claim(
    Vertex vertex,
    int subtask,
    int parallelism,
    int keyGroups,
    long checkpoint,
    BitSet pinned,
    BitSet preferred,
    @Nullable String obstacle)
    implements Serializable {}
