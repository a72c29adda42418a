/**
 * Aggregation that a celebrity key cannot overload. Start at {@link
 * io.keystay.flink.twophase.TwoPhase}.
 */
@NullMarked
package io.keystay.flink.twophase;

import org.jspecify.annotations.NullMarked;
