package io.keystay.kafka.growth.internal.cutover;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.control.Registration;
import io.keystay.kafka.internal.text.Printable;

/** The ways in which a cutover gives up after it has added partitions, and before any switch. */
final class CutoverRefusals {
  private static final String UNHARMED =
      " Nothing has switched, and the new partitions stay unused.";

  private CutoverRefusals() {}

  static Refusal groupBehind(String finding, CutoverRequest request) {
    return new Refusal(
        RefusalCode.GROUP_BEHIND,
        finding
            + " It cannot reach the cut within a pause of "
            + request.maxPause().toSeconds()
            + " s."
            + UNHARMED,
        "Let it catch up, commit more often or allow a longer pause, and run the growth again. A group that cannot commit while the producers"
            + " are paused, as when it writes to the topic itself or waits for their long"
            + " transactions, needs GatedConsumer. Or accept the risk for it.",
        GrowthOption.MAX_PAUSE,
        GrowthOption.ALLOW_UNGATED);
  }

  static Refusal producerUndrained(Registration producer) {
    return new Refusal(
        RefusalCode.PRODUCER_NOT_DRAINED,
        name(producer) + " still had records in flight when the pause had to end." + UNHARMED,
        "See that it reaches every leader of the topic, and that its callbacks do not keep sending"
            + " to the topic. Then run the growth again.",
        GrowthOption.MAX_PAUSE);
  }

  static Refusal producerFaulty(Registration producer) {
    return new Refusal(
        RefusalCode.PRODUCER_NOT_DRAINED,
        name(producer) + " cannot tell when its sends have ended." + UNHARMED,
        Printable.text(producer.problem()));
  }

  private static String name(Registration producer) {
    return "Producer '"
        + Printable.text(producer.client())
        + "'"
        + (producer.producers() > 1 ? ", or another in its process," : "");
  }
}
