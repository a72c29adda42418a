/** Plans the growth of live topics. */
@NullMarked
package io.keystay.kafka.growth.internal.live;

import org.jspecify.annotations.NullMarked;
