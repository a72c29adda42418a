/** Rewrites a snapshot as a savepoint that has nothing of Keystay in it. */
@NullMarked
package io.keystay.flink.internal.export;

import org.jspecify.annotations.NullMarked;
