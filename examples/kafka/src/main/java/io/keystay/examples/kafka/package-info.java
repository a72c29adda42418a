/** Runnable examples for Kafka and Kafka Streams. */
@NullMarked
package io.keystay.examples.kafka;

import org.jspecify.annotations.NullMarked;
