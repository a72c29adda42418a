/**
 * What Keystay's parts tell each other through Kafka, as values with no I/O. The formats are
 * specified in {@code docs/control-topic.md}. A base is held as the text that is stored.
 */
@NullMarked
package io.keystay.kafka.internal.control;

import org.jspecify.annotations.NullMarked;
