/** Every use of Kafka Streams' internals, and every difference between its versions. */
@NullMarked
package io.keystay.kafka.streams.internal.compat;

import org.jspecify.annotations.NullMarked;
