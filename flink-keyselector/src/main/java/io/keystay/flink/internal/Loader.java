package io.keystay.flink.internal;

import java.util.List;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;

/** Builds a stock backend that holds the wanted key groups of some snapshots, and nothing else. */
public interface Loader<K> {
  /** Reads each slice from its local copy if it has one. Leaves nothing open if it fails. */
  AbstractKeyedStateBackend<K> load(List<Slice> slices) throws Exception;
}
