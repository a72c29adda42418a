package io.keystay.ring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Builds 100 nodes of weight 100, as weights in percent give, in heaps of several sizes. */
class HeavyRingTest {
  /** What {@link #main} prints on release 0.1.0, given a heap of 2 GB. */
  private static final String RELEASED_PLACEMENT = "87ad7fcc";

  public static void main(String[] arguments) {
    HashRing.Builder<String> builder = HashRing.builder();
    for (int i = 0; i < 100; i++) {
      builder.add("node-" + i, 100);
    }
    HashRing<String> ring = builder.build();
    var owners = new CRC32();
    for (int i = 0; i < 100_000; i++) {
      owners.update(ring.replicasFor("key-" + i, 2).toString().getBytes(UTF_8));
    }
    System.out.println(Long.toHexString(owners.getValue()));
  }

  @Test
  void build_heapOf700Megabytes_placesKeysAsEver() throws IOException {
    assertThat(runIn("700m")).contains(RELEASED_PLACEMENT);
  }

  /** The ring's 312 MiB are more than the first heap, and too much for one array in the second. */
  @ParameterizedTest
  @ValueSource(strings = {"200m", "360m"})
  void build_heapTooSmall_namesTheRemedy(String heap) throws IOException {
    assertThat(runIn(heap))
        .contains("IllegalArgumentException", "no room for their 312 MiB", "scale the weights");
  }

  private static String runIn(String heap) throws IOException {
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + heap,
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                HeavyRingTest.class.getName())
            .redirectErrorStream(true)
            .start();
    return new String(process.getInputStream().readAllBytes(), UTF_8);
  }
}
