/** Plans and carries out the growth of a Kafka Streams application. */
@NullMarked
package io.keystay.kafka.growth.internal.application;

import org.jspecify.annotations.NullMarked;
