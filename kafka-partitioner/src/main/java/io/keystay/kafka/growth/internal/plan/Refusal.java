package io.keystay.kafka.growth.internal.plan;

import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import java.util.List;
import org.apache.kafka.common.KafkaException;

/** Stops a plan or a step. Callers see it as a {@code GrowthRefusedException}. */
public final class Refusal extends KafkaException {
  private static final long serialVersionUID = 1;

  private final RefusalCode code;
  private final String reason;
  private final String remedy;
  private final GrowthOption[] options;

  /** The reason and the remedy are whole sentences. The options are those that the remedy means. */
  public Refusal(RefusalCode code, String reason, String remedy, GrowthOption... options) {
    super(reason + " " + remedy);
    this.code = code;
    this.reason = reason;
    this.remedy = remedy;
    this.options = options;
  }

  public RefusalCode code() {
    return code;
  }

  public String reason() {
    return reason;
  }

  public String remedy() {
    return remedy;
  }

  public List<GrowthOption> options() {
    return List.of(options);
  }
}
