/** The stored form of a subtask's state, and the copies of it that stay in a slot. */
@NullMarked
package io.keystay.flink.internal.snapshot;

import org.jspecify.annotations.NullMarked;
