/** A gate for Flink's Kafka source, which keeps order and event time right while a topic grows. */
@NullMarked
package io.keystay.flink.kafka;

import org.jspecify.annotations.NullMarked;
