/** {@code keystay adopt}: records a topic's base. */
@NullMarked
package io.keystay.cli.adopt;

import org.jspecify.annotations.NullMarked;
