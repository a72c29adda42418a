package io.keystay.flink.internal.rocksdb;

import static org.apache.flink.runtime.state.CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix;
import static org.apache.flink.runtime.state.CompositeKeySerializationUtils.serializeKeyGroup;

import io.keystay.flink.internal.assignment.KeyGroups;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** The database keys from {@code start} up to, but without, {@code end}. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record KeyRange(byte[] start, byte[] end) {
  /** Returns the keys of the groups: Flink begins each key with the number of its group. */
  static List<KeyRange> of(BitSet groups, int keyGroups) {
    return KeyGroups.runs(groups).stream()
        .map(
            run ->
                new KeyRange(
                    prefix(run.getStartKeyGroup(), keyGroups),
                    prefix(run.getEndKeyGroup() + 1, keyGroups)))
        .toList();
  }

  private static byte[] prefix(int group, int keyGroups) {
    byte[] prefix = new byte[computeRequiredBytesInKeyGroupPrefix(keyGroups)];
    serializeKeyGroup(group, prefix);
    return prefix;
  }

  boolean overlaps(byte[] smallest, byte[] largest) {
    return Arrays.compareUnsigned(smallest, end) < 0 && Arrays.compareUnsigned(largest, start) >= 0;
  }
}
