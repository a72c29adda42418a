/** Keyed streams whose state stays where it is when a Flink job is rescaled. */
@NullMarked
package io.keystay.flink;

import org.jspecify.annotations.NullMarked;
