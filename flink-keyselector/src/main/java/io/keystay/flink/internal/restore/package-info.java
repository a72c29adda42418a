/** Loads the key groups that a subtask owns, from its slot's disk and from storage. */
@NullMarked
package io.keystay.flink.internal.restore;

import org.jspecify.annotations.NullMarked;
