/** Adds partitions to a live topic or a Kafka Streams application, keeping order and state. */
@NullMarked
package io.keystay.kafka.growth;

import org.jspecify.annotations.NullMarked;
