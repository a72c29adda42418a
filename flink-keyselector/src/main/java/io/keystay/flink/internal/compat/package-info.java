/** The version seam: all that differs between releases of Flink, or is private to it. */
@NullMarked
package io.keystay.flink.internal.compat;

import org.jspecify.annotations.NullMarked;
