/** What every planner builds: steps to run, or a refusal. */
@NullMarked
package io.keystay.kafka.growth.internal.plan;

import org.jspecify.annotations.NullMarked;
