/** Reads how a topic's growths and its groups' gates stand. */
@NullMarked
package io.keystay.kafka.growth.internal.status;

import org.jspecify.annotations.NullMarked;
