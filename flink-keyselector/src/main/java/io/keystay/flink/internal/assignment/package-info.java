/** Which subtask owns each key group, and how all tasks come to agree on it. */
@NullMarked
package io.keystay.flink.internal.assignment;

import org.jspecify.annotations.NullMarked;
