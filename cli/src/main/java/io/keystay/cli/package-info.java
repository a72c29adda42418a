/** The entry point of the {@code keystay} command. */
@NullMarked
package io.keystay.cli;

import org.jspecify.annotations.NullMarked;
