/** Judges stored records by a placement. */
@NullMarked
package io.keystay.kafka.internal.placement;

import org.jspecify.annotations.NullMarked;
