/** Moves the rows of a compacted topic or a changelog to their keys' new partitions. */
@NullMarked
package io.keystay.kafka.growth.internal.move;

import org.jspecify.annotations.NullMarked;
