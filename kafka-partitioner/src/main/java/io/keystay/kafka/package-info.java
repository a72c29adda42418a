/** Keystay for Kafka producers. */
@NullMarked
package io.keystay.kafka;

import org.jspecify.annotations.NullMarked;
