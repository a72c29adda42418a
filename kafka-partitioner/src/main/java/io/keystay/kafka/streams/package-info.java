/** Keystay for Kafka Streams. The only package that needs {@code kafka-streams}. */
@NullMarked
package io.keystay.kafka.streams;

import org.jspecify.annotations.NullMarked;
