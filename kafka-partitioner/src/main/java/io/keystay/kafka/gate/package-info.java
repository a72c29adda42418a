/** The consumer's half of growing a live topic: it keeps each moved key's records in order. */
@NullMarked
package io.keystay.kafka.gate;

import org.jspecify.annotations.NullMarked;
