package io.keystay.ring;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.ring.internal.Hashes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Checks the test vectors that docs/rings.md publishes. They came from a separate implementation of
 * that page's rules, on the reference XXH3 library. If this fails, users' keys have moved: mend the
 * code, never the vectors.
 */
class HashRingSpecificationTest {
  private static final Path PAGE = Path.of("../docs/rings.md");
  private static final HashRing<String> RING =
      HashRing.builder()
          .add("cache-1")
          .add("cache-2")
          .add("cache-3", 2.5)
          .add("caché-4", 0.5)
          .build();

  @Test
  void points_publishedNodes_matchTheirVectors() throws IOException {
    Layout layout = RING.layout();
    List<List<String>> actual = new ArrayList<>();
    for (Member<String> member : RING.members()) {
      List<String> row = new ArrayList<>();
      row.add(member.name());
      row.add(Double.toString(member.weight()));
      row.add("%016x".formatted(Hashes.of(member.name())));
      row.add(Long.toString(layout.pointCounts(List.of(member))[0]));
      layout.points(layout.label(member.name()), 2, point -> row.add("%08x".formatted(point)));
      actual.add(row);
    }

    assertThat(actual).isEqualTo(table("| node | weight | seed |"));
  }

  @Test
  void replicasFor_publishedKeys_matchTheirVectors() throws IOException {
    assertThat(table("| key | point |"))
        .hasSize(8)
        .allSatisfy(
            row -> {
              String key = row.get(0).replace("(empty)", "");
              assertThat("%08x".formatted(RING.pointOf(key))).isEqualTo(row.get(1));
              assertThat(RING.nodeFor(key)).isEqualTo(row.get(2));
              assertThat(RING.replicasFor(key, 3)).isEqualTo(row.subList(2, 5));
            });
  }

  @Test
  void replicasFor_manyKeys_neverChange() {
    assertThat(Names.checksum(100_000, key -> String.join(" ", RING.replicasFor(key, 3))))
        .isEqualTo(0x0144b42eL);
  }

  @Test
  void replicasFor_manyKeysInZones_neverChange() {
    HashRing<String> zoned =
        RING.toBuilder().zones(node -> node.equals("cache-1") ? "east" : "west").build();

    assertThat(Names.checksum(100_000, key -> String.join(" ", zoned.replicasFor(key, 3))))
        .isEqualTo(0x2e5364e4L);
  }

  @Test
  void nodes_namesThatUtf16OrdersDifferently_areInTheOrderOfTheirBytes() {
    assertThat(HashRing.of(List.of("🔑", "Ｚ", "é", "z")).nodes())
        .containsExactly("z", "é", "Ｚ", "🔑");
  }

  @Test
  void pointCounts_fractionalWeights_roundHalfUpToAtLeastOne() {
    List<Member<String>> members =
        List.of(new Member<>("a", "a", 1e-9), new Member<>("b", "b", 0.625));

    assertThat(new StandardLayout(4).pointCounts(members)).containsExactly(1, 3);
  }

  private static List<List<String>> table(String heading) throws IOException {
    return Files.readAllLines(PAGE).stream()
        .dropWhile(line -> !line.startsWith(heading))
        .skip(2)
        .takeWhile(line -> line.startsWith("|"))
        .map(line -> line.replace("`", "").substring(1).split("\\|"))
        .map(cells -> Arrays.stream(cells).map(String::strip).toList())
        .toList();
  }
}
