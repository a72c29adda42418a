package io.keystay.flink.job;

/** The ways to hold and checkpoint keyed state. */
public enum Backend {
  HEAP("hashmap", false),
  ROCKSDB_FULL("rocksdb", false),
  ROCKSDB_INCREMENTAL("rocksdb", true);

  private final String type;
  private final boolean incremental;

  Backend(String type, boolean incremental) {
    this.type = type;
    this.incremental = incremental;
  }

  String[] settings() {
    return new String[] {
      "state.backend.type=" + type, "execution.checkpointing.incremental=" + incremental
    };
  }
}
