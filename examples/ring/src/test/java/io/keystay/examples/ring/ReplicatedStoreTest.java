package io.keystay.examples.ring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import io.keystay.examples.ring.ReplicatedStore.Node;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReplicatedStoreTest {
  @Test
  void fail_oneNode_copiesJustItsRowsAndRestoresThreeZones() {
    List<Node> nodes = ReplicatedStore.threeZonesOfFour();
    var store = new ReplicatedStore(nodes);
    for (int i = 0; i < 5000; i++) {
      store.put("user:" + i, "profile " + i);
    }
    int lost = nodes.get(0).keys().size();

    Map<String, Integer> received = store.fail(nodes.get(0));

    assertThat(received).containsOnlyKeys("east-2", "east-3", "east-4");
    assertThat(received.values().stream().mapToInt(rows -> rows).sum()).isEqualTo(lost);
    Map<String, List<Node>> holders = new HashMap<>();
    for (Node node : nodes) {
      node.keys().forEach(key -> holders.computeIfAbsent(key, k -> new ArrayList<>()).add(node));
    }
    assertThat(holders).hasSize(5000);
    holders.forEach(
        (key, held) ->
            assertThat(held)
                .containsExactlyInAnyOrderElementsOf(store.replicasOf(key))
                .extracting(node -> node.zone)
                .containsExactly("east", "north", "west"));
  }

  @Test
  void main_noArguments_runs() {
    assertThatNoException().isThrownBy(() -> ReplicatedStore.main(new String[0]));
  }
}
