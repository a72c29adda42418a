package io.keystay.kafka.growth.status;

/**
 * A growth whose producers have switched to the new partition count.
 *
 * @param cutover whether they switched together in one pause, and not each in its own time
 */
public record PastGrowth(int from, int to, boolean cutover) {}
