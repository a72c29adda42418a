/** Checks a topic against a base, and records that base. */
@NullMarked
package io.keystay.kafka.growth.internal.adoption;

import org.jspecify.annotations.NullMarked;
