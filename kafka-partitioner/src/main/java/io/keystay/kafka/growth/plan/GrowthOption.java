package io.keystay.kafka.growth.plan;

/** A choice in a growth's request that a refusal's remedy refers to. */
public enum GrowthOption {
  /** Growing a topic on its own, with {@code TopicGrowth}. */
  TOPIC,
  /** Growing a Kafka Streams application, with {@code ApplicationGrowth}. */
  APPLICATION,
  /** The topic's base. */
  BASE,
  /** {@code waitingFor} */
  WAIT,
  /** {@code pausingAtMost} */
  MAX_PAUSE,
  /** {@code allowingUngated} */
  ALLOW_UNGATED,
  /** {@code allowingUncoordinated} */
  ALLOW_UNCOORDINATED,
  /** {@code movingValues} */
  MOVE_VALUES,
  /** {@code resendingMisplaced} */
  RESEND_MISPLACED,
  /** {@code allowingReordering} */
  ALLOW_REORDERING
}
