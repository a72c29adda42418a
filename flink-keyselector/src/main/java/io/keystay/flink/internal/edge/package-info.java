/** The edges between tasks: how records reach the subtask that owns their key group. */
@NullMarked
package io.keystay.flink.internal.edge;

import org.jspecify.annotations.NullMarked;
