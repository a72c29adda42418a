/** The typed parts of a growth's plan and of its refusals, for programs that act on them. */
@NullMarked
package io.keystay.kafka.growth.plan;

import org.jspecify.annotations.NullMarked;
