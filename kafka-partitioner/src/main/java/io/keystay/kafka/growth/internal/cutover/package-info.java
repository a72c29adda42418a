/**
 * The command's part in a cutover, which switches all producers to new partitions in one short
 * pause.
 */
@NullMarked
package io.keystay.kafka.growth.internal.cutover;

import org.jspecify.annotations.NullMarked;
