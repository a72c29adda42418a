/** Moves key groups between RocksDB databases. A job with heap state never loads these classes. */
@NullMarked
package io.keystay.flink.internal.rocksdb;

import org.jspecify.annotations.NullMarked;
