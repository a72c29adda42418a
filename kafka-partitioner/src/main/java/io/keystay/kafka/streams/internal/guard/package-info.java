/** What stands between an application's consumers and its state. */
@NullMarked
package io.keystay.kafka.streams.internal.guard;

import org.jspecify.annotations.NullMarked;
