/** The {@code keystay} command: its options, its errors and its terminal. */
@NullMarked
package io.keystay.cli;

import org.jspecify.annotations.NullMarked;
