/**
 * What a user's topic needs in every kind of growth: checks, its readers, and its control records.
 */
@NullMarked
package io.keystay.kafka.growth.internal.topic;

import org.jspecify.annotations.NullMarked;
