/** Consistent-hash rings and bounded load. */
@NullMarked
package io.keystay.ring;

import org.jspecify.annotations.NullMarked;
