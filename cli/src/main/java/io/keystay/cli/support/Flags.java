package io.keystay.cli.support;

import io.keystay.kafka.growth.plan.GrowthOption;
import java.util.List;

/** Words the choices that the library's refusals refer to as options of the command line. */
public final class Flags {
  private Flags() {}

  public static List<String> of(List<GrowthOption> options) {
    return options.stream().map(Flags::of).toList();
  }

  private static String of(GrowthOption option) {
    return switch (option) {
      case TOPIC -> "--topic";
      case APPLICATION -> "--application-id";
      case BASE -> "--base";
      case WAIT -> "--wait-seconds";
      case MAX_PAUSE -> "--max-pause";
      case ALLOW_UNGATED -> "--allow-ungated";
      case ALLOW_UNCOORDINATED -> "--allow-uncoordinated";
      case MOVE_VALUES -> "--move-values";
      case RESEND_MISPLACED -> "--resend-misplaced";
      case ALLOW_REORDERING -> "--allow-reordering";
    };
  }
}
