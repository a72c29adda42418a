/** The rings against other consistent hashes. */
@NullMarked
package io.keystay.benchmarks.ring;

import org.jspecify.annotations.NullMarked;
