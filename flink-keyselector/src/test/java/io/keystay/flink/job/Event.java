package io.keystay.flink.job;

/** Each key has one event in each round, whose number is also its timestamp. */
public record Event(int key, int round) {}
