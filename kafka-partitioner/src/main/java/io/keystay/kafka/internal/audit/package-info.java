/** Finds out from a topic's records which placement wrote them. Nothing here writes to Kafka. */
@NullMarked
package io.keystay.kafka.internal.audit;

import org.jspecify.annotations.NullMarked;
