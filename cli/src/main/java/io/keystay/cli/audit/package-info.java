/** {@code keystay audit}: what wrote a topic, and whether Keystay can adopt it. */
@NullMarked
package io.keystay.cli.audit;

import org.jspecify.annotations.NullMarked;
