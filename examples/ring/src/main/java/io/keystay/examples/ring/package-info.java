/** Runnable examples of the ring library: a cache fleet, a replicated store and a load balancer. */
@NullMarked
package io.keystay.examples.ring;

import org.jspecify.annotations.NullMarked;
