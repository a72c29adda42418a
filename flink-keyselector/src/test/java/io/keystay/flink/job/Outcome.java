package io.keystay.flink.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/** What a finished job found in its state, beside the ground truth. */
public final class Outcome {
  private final Map<String, Integer> surplus = new TreeMap<>();
  private final Map<Integer, List<String>> places = new HashMap<>();

  Outcome(List<String> lines, Stream<String> truth) {
    for (String line : lines) {
      if (line.startsWith(EveryState.PLACES)) {
        List<String> words = List.of(line.split(" "));
        places.put(Integer.valueOf(words.get(1)), words.subList(2, words.size()));
      } else {
        surplus.merge(line, 1, Integer::sum);
      }
    }
    truth.forEach(line -> surplus.merge(line, -1, Integer::sum));
    surplus.values().removeIf(count -> count == 0);
  }

  /** Returns the first few lines that came too often (above zero) or are missing (below). */
  public List<Map.Entry<String, Integer>> errors() {
    return surplus.entrySet().stream().limit(10).toList();
  }

  public Outcome assertExact() {
    assertThat(errors()).as("surplus and missing lines, of %d", surplus.size()).isEmpty();
    return this;
  }

  /** Returns the key groups, of 128, whose TaskManager in the last round was not their first. */
  public Set<Integer> movedGroups() {
    return places.entrySet().stream()
        .filter(key -> !key.getValue().get(0).equals(key.getValue().get(key.getValue().size() - 1)))
        .map(key -> KeyGroupRangeAssignment.assignToKeyGroup(key.getKey(), 128))
        .collect(Collectors.toSet());
  }
}
