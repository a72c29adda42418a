/** The parts of a topic's status. */
@NullMarked
package io.keystay.kafka.growth.status;

import org.jspecify.annotations.NullMarked;
