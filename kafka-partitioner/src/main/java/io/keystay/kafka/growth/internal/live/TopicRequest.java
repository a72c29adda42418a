package io.keystay.kafka.growth.internal.live;

import io.keystay.kafka.Base;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What an operator asks of the growth of live topics. See {@code TopicGrowth}. */
public record TopicRequest(
    List<String> topics,
    Optional<Base> base,
    int partitions,
    Duration producerWait,
    Duration maxPause,
    Set<String> ungatedGroups,
    boolean allowsUncoordinated,
    boolean movesValues) {}
