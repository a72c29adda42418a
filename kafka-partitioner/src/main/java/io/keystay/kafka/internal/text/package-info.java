/** Makes users' text safe to show. */
@NullMarked
package io.keystay.kafka.internal.text;

import org.jspecify.annotations.NullMarked;
