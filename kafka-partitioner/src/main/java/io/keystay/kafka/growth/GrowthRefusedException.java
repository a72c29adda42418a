package io.keystay.kafka.growth;

import org.apache.kafka.common.KafkaException;

/** Growth cannot start, or cannot go on, without putting order or state at risk. */
public final class GrowthRefusedException extends KafkaException {
  private static final long serialVersionUID = 1;

  private final String reason;
  private final String remedy;

  /** Both arguments are whole sentences. */
  GrowthRefusedException(String reason, String remedy) {
    super(reason + " " + remedy);
    this.reason = reason;
    this.remedy = remedy;
  }

  /** Returns what was found. */
  public String reason() {
    return reason;
  }

  /** Returns the way out. */
  public String remedy() {
    return remedy;
  }
}
