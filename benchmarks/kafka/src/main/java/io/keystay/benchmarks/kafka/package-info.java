/** Keystay against stock Kafka and Kafka Streams. */
@NullMarked
package io.keystay.benchmarks.kafka;

import org.jspecify.annotations.NullMarked;
