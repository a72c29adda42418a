package io.keystay.kafka.growth.internal.live;

import io.keystay.kafka.Base;
import java.time.Duration;
import java.util.Set;

/** What an operator asks of the growth of live topics. See {@code TopicGrowth}. */
public record TopicRequest(
    String topic,
    Base base,
    int partitions,
    Duration producerWait,
    Set<String> ungatedGroups,
    boolean movesValues) {}
