package io.keystay.kafka.growth;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import java.util.List;
import org.apache.kafka.common.KafkaException;

/** Growth cannot start, or cannot go on, without putting order or state at risk. */
public final class GrowthRefusedException extends KafkaException {
  private static final long serialVersionUID = 2;

  private final Refusal refusal;

  GrowthRefusedException(Refusal refusal) {
    super(refusal.getMessage(), refusal.getCause());
    setStackTrace(refusal.getStackTrace());
    this.refusal = refusal;
  }

  /** Returns the kind of refusal, for programs to act on. */
  public RefusalCode code() {
    return refusal.code();
  }

  /** Returns what was found. */
  public String reason() {
    return refusal.reason();
  }

  /** Returns the way out. */
  public String remedy() {
    return refusal.remedy();
  }

  /** Returns the choices in the request that the remedy refers to, if any. */
  public List<GrowthOption> options() {
    return refusal.options();
  }
}
