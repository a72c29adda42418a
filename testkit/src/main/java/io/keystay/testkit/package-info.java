/** Fixtures that tests, examples and benchmarks share. Not published. */
@NullMarked
package io.keystay.testkit;

import org.jspecify.annotations.NullMarked;
