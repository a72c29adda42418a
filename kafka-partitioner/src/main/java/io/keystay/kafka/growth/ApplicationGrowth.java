package io.keystay.kafka.growth;

import io.keystay.kafka.growth.internal.application.ApplicationPlanner;
import io.keystay.kafka.growth.internal.application.ApplicationRequest;
import io.keystay.kafka.growth.plan.GrowthOption;
import java.util.Collection;
import java.util.Map;
import java.util.Set;

/**
 * A request to grow a stopped Kafka Streams application, moving only the moved keys' state.
 * Immutable. It does not need {@code kafka-streams} on the class path.
 *
 * <pre>{@code
 * GrowthPlan plan = ApplicationGrowth.of("page-views", 13).plan(clientConfig);
 * plan.execute(GrowthListener.NONE);
 * }</pre>
 *
 * <p>The application must have run on {@code KeystayStreams.create}, and must have consumed all its
 * input, whose producers are closed. Its inputs, repartition topics and changelogs all grow to the
 * same count. It refuses to start from the first step until the last.
 */
public final class ApplicationGrowth {
  private final ApplicationRequest request;

  private ApplicationGrowth(ApplicationRequest request) {
    this.request = request;
  }

  /** Asks for each topic of an application to have so many partitions in all. */
  public static ApplicationGrowth of(String applicationId, int partitions) {
    return new ApplicationGrowth(
        new ApplicationRequest(applicationId, partitions, Set.of(), Set.of()));
  }

  /** Names the other readers of the inputs that may lack a gate, as for a {@link TopicGrowth}. */
  public ApplicationGrowth allowingUngated(Collection<String> groups) {
    return new ApplicationGrowth(request.withUngated(groups));
  }

  /**
   * Lets an input that is compacted, or that serves as a changelog, grow by moving the value of
   * each moved key to its new home. The application does not process those records again.
   */
  public ApplicationGrowth movingValues() {
    return new ApplicationGrowth(request.with(GrowthOption.MOVE_VALUES));
  }

  /**
   * Mends what a producer wrote to the wrong partition, during a growth or after one. Each such
   * record that the application has yet to consume is appended to its key's home, and the
   * application skips the original. Other readers of the topic see both.
   */
  public ApplicationGrowth resendingMisplaced() {
    return new ApplicationGrowth(request.with(GrowthOption.RESEND_MISPLACED));
  }

  /**
   * Lets a misplaced record be resent although a newer record of its key has reached that key's
   * home. That is harmless to a count, and leaves a table with the older value.
   */
  public ApplicationGrowth allowingReordering() {
    return new ApplicationGrowth(request.with(GrowthOption.ALLOW_REORDERING));
  }

  /**
   * Checks the application, reading each changelog in full, and returns what is left to do. It
   * writes nothing.
   *
   * @param clientConfig the settings that connect any Kafka client to the cluster
   * @throws GrowthRefusedException if the growth would not be exact
   */
  public GrowthPlan plan(Map<String, ?> clientConfig) {
    return plan(clientConfig, GrowthListener.NONE);
  }

  /** As {@link #plan(Map)}, and tells the listener's {@code onProgress} how far each read is. */
  public GrowthPlan plan(Map<String, ?> clientConfig, GrowthListener listener) {

    return GrowthPlan.of(
        clientConfig,
        kafka ->
            new ApplicationPlanner(request, kafka, clientConfig)
                .plan(GrowthPlan.reporterTo(listener)));
  }
}
