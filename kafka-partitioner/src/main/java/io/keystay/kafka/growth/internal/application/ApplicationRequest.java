package io.keystay.kafka.growth.internal.application;

import java.util.Set;

/** What an operator asks of an application's growth. See {@code ApplicationGrowth}. */
public record ApplicationRequest(
    String application,
    int partitions,
    Set<String> ungatedGroups,
    boolean movesValues,
    boolean resends) {}
