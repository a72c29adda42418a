package io.keystay.kafka.growth.internal.application;

import io.keystay.kafka.growth.plan.GrowthOption;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;

/** What an operator asks of an application's growth. See {@code ApplicationGrowth}. */
public record ApplicationRequest(
    String application, int partitions, Set<String> ungatedGroups, Set<GrowthOption> options) {
  public ApplicationRequest withUngated(Collection<String> groups) {
    return new ApplicationRequest(application, partitions, Set.copyOf(groups), options);
  }

  public ApplicationRequest with(GrowthOption option) {
    Set<GrowthOption> more = new HashSet<>(options);
    more.add(option);
    return new ApplicationRequest(application, partitions, ungatedGroups, Set.copyOf(more));
  }

  boolean movesValues() {
    return options.contains(GrowthOption.MOVE_VALUES);
  }

  boolean resends() {
    return options.contains(GrowthOption.RESEND_MISPLACED);
  }

  boolean allowsReordering() {
    return options.contains(GrowthOption.ALLOW_REORDERING);
  }
}
