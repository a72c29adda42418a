/** A real Flink cluster, whose jobs can be checkpointed, rescaled and hurt. */
@NullMarked
package io.keystay.testkit.flink;

import org.jspecify.annotations.NullMarked;
