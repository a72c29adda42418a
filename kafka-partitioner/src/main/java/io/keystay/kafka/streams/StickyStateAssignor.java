package io.keystay.kafka.streams;

import io.keystay.kafka.streams.internal.compat.DefaultTaskAssignor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.apache.kafka.streams.processor.TaskId;
import org.apache.kafka.streams.processor.assignment.ProcessId;

/**
 * The task assignor that {@link KeystayStreams} installs, which leaves tasks where their state is.
 *
 * <p>Streams' default assignor deals the tasks out in turn, so one more partition shifts most of
 * them to another instance. This is the default assignor, with tasks of one subtopology traded
 * between instances for as long as that leaves less to restore. Each instance keeps the number of
 * tasks that the default gives it, and standbys, zones, racks and warm-ups follow Streams' rules.
 */
public final class StickyStateAssignor extends DefaultTaskAssignor {
  private record Copy(TaskId task, ProcessId instance) {}

  /** Creates an assignor, as Kafka Streams does for each rebalance. */
  public StickyStateAssignor() {}

  @Override
  protected void rearrange(Deal deal) {
    Map<Integer, List<Copy>> bySubtopology = new TreeMap<>();
    deal.tasks()
        .forEach(
            (instance, tasks) ->
                tasks.forEach(
                    task ->
                        bySubtopology
                            .computeIfAbsent(task.subtopology(), first -> new ArrayList<>())
                            .add(new Copy(task, instance))));
    for (List<Copy> copies : bySubtopology.values()) {
      // Running tasks go home first, or a ring of them could settle on each other's standbys.
      tradeWhileCheaper(deal, copies, copy -> deal.lag(copy.task(), copy.instance()) < 0 ? 0 : 1);
      tradeWhileCheaper(deal, copies, copy -> deal.lag(copy.task(), copy.instance()));
    }
  }

  /** Each trade lowers the sum of the costs, so this ends. */
  private static void tradeWhileCheaper(Deal deal, List<Copy> copies, ToLongFunction<Copy> cost) {
    boolean traded = true;
    while (traded) {
      traded = false;
      for (int i = 0; i < copies.size(); i++) {
        for (int j = 0; j < i; j++) {
          Copy a = copies.get(i);
          Copy b = copies.get(j);
          var movedA = new Copy(a.task(), b.instance());
          var movedB = new Copy(b.task(), a.instance());
          if (cost.applyAsLong(movedA) + cost.applyAsLong(movedB)
                  < cost.applyAsLong(a) + cost.applyAsLong(b)
              && deal.swap(a.task(), a.instance(), b.task(), b.instance())) {
            copies.set(i, movedA);
            copies.set(j, movedB);
            traded = true;
          }
        }
      }
    }
  }
}
