/** Keeps misplaced records from an application's stores. */
@NullMarked
package io.keystay.kafka.streams.internal.guard;

import org.jspecify.annotations.NullMarked;
