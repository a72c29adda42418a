/** {@code keystay plan}: what a growth would move, and what would get hot. */
@NullMarked
package io.keystay.cli.plan;

import org.jspecify.annotations.NullMarked;
