/** A runnable Flink job that reads Kafka, keeps state, rescales live and writes Kafka. */
@NullMarked
package io.keystay.examples.flink;

import org.jspecify.annotations.NullMarked;
