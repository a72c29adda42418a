package io.keystay.kafka;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.ring.SlotRing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;

/** The vectors of docs/placement.md. If one fails, the code is wrong: the vectors never change. */
class PlacementSpecificationTest {
  @Test
  void rings_matchTheVectors() throws IOException {
    List<List<String>> rows = table("slots");

    assertThat(rows).hasSize(13);
    for (List<String> row : rows.subList(1, rows.size())) {
      SlotRing ring = SlotRing.of(Integer.parseInt(row.get(0)));
      String firstOwners =
          IntStream.range(0, 8).mapToObj(arc -> "" + ring.ownerOf(arc)).collect(joining(" "));
      assertThat(row).endsWith("" + ring.arcs(), firstOwners, digest(ring));
    }
  }

  @Test
  void keys_matchTheVectors() throws IOException {
    List<List<String>> rows = table("key");

    assertThat(rows).hasSize(14).allSatisfy(row -> assertThat(row).hasSize(10));
    for (List<String> row : rows.subList(1, rows.size())) {
      String[] copies = (row.get(0) + " × 1").split(" × ", -1);
      byte[] key = HexFormat.of().parseHex(copies[0].repeat(Integer.parseInt(copies[1])));
      for (int column = 1; column < row.size(); column++) {
        String[] topic = rows.get(0).get(column).split(", ", -1);
        var placement = Placement.of(Base.parse(topic[0]), Integer.parseInt(topic[1]));
        assertThat(placement.partitionOf(key))
            .as("%s in %s", row.get(0), placement)
            .hasToString(row.get(column));
      }
    }
  }

  private static String digest(SlotRing ring) {
    ByteBuffer owners = ByteBuffer.allocate(2 * ring.arcs());
    IntStream.range(0, ring.arcs()).forEach(arc -> owners.putShort((short) ring.ownerOf(arc)));
    var crc = new CRC32();
    crc.update(owners.flip());
    return "%08x".formatted(crc.getValue());
  }

  /** Returns the headings and the rows of the table that starts with the given heading. */
  private static List<List<String>> table(String firstHeading) throws IOException {
    return Files.readAllLines(Path.of("../docs/placement.md")).stream()
        .dropWhile(line -> !line.startsWith("| " + firstHeading + " |"))
        .takeWhile(line -> line.startsWith("|"))
        .filter(line -> !line.contains("---"))
        .map(line -> Arrays.stream(line.substring(1).split("\\|")).map(String::strip).toList())
        .toList();
  }
}
