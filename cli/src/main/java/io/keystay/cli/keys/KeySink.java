package io.keystay.cli.keys;

import org.jspecify.annotations.Nullable;

/** Takes the keys of a file, in the file's order. */
@FunctionalInterface
public interface KeySink {
  /** Takes so many records of one key, which is null for records that have none. */
  void add(byte @Nullable [] key, long records);
}
