/** Routing by key for operators that have no keyed state, on Flink's public API alone. */
@NullMarked
package io.keystay.flink.routing;

import org.jspecify.annotations.NullMarked;
