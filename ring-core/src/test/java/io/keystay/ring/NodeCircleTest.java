package io.keystay.ring;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the packed table against a sorted map of the same points, at the edge of every arc. */
class NodeCircleTest {
  @ParameterizedTest
  @CsvSource({
    // nodes, points per node, rings
    "1, 1, 200",
    "2, 1, 500",
    "3, 2, 500",
    "17, 1, 200",
    "64, 7, 50",
    "1, 4096, 2",
    "10, 4096, 1",
    "5000, 1, 3",
    "1025, 160, 1"
  })
  void positionOf_pointsAroundEveryArcsEnd_findsTheFirstClockwise(
      int nodes, int pointsPerNode, int rings) {
    for (int ring = 0; ring < rings; ring++) {
      Layout layout = new StandardLayout(pointsPerNode);
      List<Member<String>> members =
          Names.numbered(ring + "-", nodes).stream().map(n -> new Member<>(n, n, 1)).toList();
      // Every other ring is built in up to seven sectors, as a large one is.
      int pointsPerSector = nodes * pointsPerNode / (ring % 2 == 0 ? 7 : 1) + 1;
      var circle = NodeCircle.of(new Points(layout, members, pointsPerSector));
      TreeMap<Long, Integer> expected = new TreeMap<>();
      for (int i = 0; i < nodes; i++) {
        int owner = i;
        layout.points(
            layout.label(members.get(i).name()),
            pointsPerNode,
            point -> expected.putIfAbsent(Integer.toUnsignedLong(point), owner));
      }

      LongStream edges =
          LongStream.concat(LongStream.of(0), expected.keySet().stream().mapToLong(point -> point))
              .flatMap(point -> LongStream.of(point - 1, point, point + 1));
      List<Long> wrong = new ArrayList<>();
      LongStream.concat(edges, new Random(ring).longs(200))
          .map(point -> point & NodeCircle.LAST_POINT)
          .filter(point -> !isRight(circle, expected, point))
          .forEach(wrong::add);
      assertThat(wrong).as("points in ring %d", ring).isEmpty();
    }
  }

  private static boolean isRight(
      NodeCircle circle, NavigableMap<Long, Integer> expected, long point) {
    Map.Entry<Long, Integer> next = expected.ceilingEntry(point);
    int position = circle.positionOf(point << 32);
    return circle.ownerAt(position) == (next == null ? expected.firstEntry() : next).getValue()
        && circle.endAt(position) >= point
        && (position == 0 || circle.endAt(position - 1) < point);
  }
}
