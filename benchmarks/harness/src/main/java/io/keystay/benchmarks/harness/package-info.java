/** Runs a comparison and writes its section of the benchmarks page. */
@NullMarked
package io.keystay.benchmarks.harness;

import org.jspecify.annotations.NullMarked;
