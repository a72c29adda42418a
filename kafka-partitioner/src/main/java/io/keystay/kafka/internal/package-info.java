/** What Keystay's own modules share. Not part of the API: it may change in any release. */
@NullMarked
package io.keystay.kafka.internal;

import org.jspecify.annotations.NullMarked;
