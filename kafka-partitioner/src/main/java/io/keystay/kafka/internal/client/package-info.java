/** Keystay's own Kafka clients: connecting, admin calls, and reading logs. */
@NullMarked
package io.keystay.kafka.internal.client;

import org.jspecify.annotations.NullMarked;
