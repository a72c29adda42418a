/** Not API: anything here may change in any release. */
@NullMarked
package io.keystay.flink.internal;

import org.jspecify.annotations.NullMarked;
