package io.keystay.flink.internal.restore;

import java.util.List;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;

/** Builds a stock backend that holds the wanted key groups of some snapshots, and nothing else. */
public interface Loader {
  /** Reads each part from its local copy if it has one. Leaves nothing open if it fails. */
  <K> AbstractKeyedStateBackend<K> load(
      BackendBuilder<K> builder, RestoreMetrics metrics, List<SnapshotPart> parts) throws Exception;
}
