/** The first phase of a two-phase aggregation, and the functions of both. */
@NullMarked
package io.keystay.kafka.streams.internal.twophase;

import org.jspecify.annotations.NullMarked;
