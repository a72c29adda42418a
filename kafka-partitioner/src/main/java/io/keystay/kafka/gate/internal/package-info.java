/** What the gate must make public for the platform's sake. Not for use by applications. */
@NullMarked
package io.keystay.kafka.gate.internal;

import org.jspecify.annotations.NullMarked;
