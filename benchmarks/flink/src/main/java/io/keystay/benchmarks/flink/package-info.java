/** Keystay against stock Flink. */
@NullMarked
package io.keystay.benchmarks.flink;

import org.jspecify.annotations.NullMarked;
