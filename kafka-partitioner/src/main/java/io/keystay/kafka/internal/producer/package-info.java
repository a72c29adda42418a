/** A coordinated producer's part in a cutover, and producers' metrics. */
@NullMarked
package io.keystay.kafka.internal.producer;

import org.jspecify.annotations.NullMarked;
