package io.keystay.kafka.growth;

import io.keystay.kafka.internal.client.Blocking;
import java.time.Duration;
import java.util.Map;

/** Grows an application in a JVM of its own, and prints how far it is. */
public final class GrowthProcess implements GrowthListener {
  static final String MOVING = "Rows sent: ";

  private final String hangAt;

  private GrowthProcess(String hangAt) {
    this.hangAt = hangAt;
  }

  /**
   * Takes the bootstrap servers, the application's id, the partition count, and the start of a line
   * after which to wait to be killed.
   */
  public static void main(String[] arguments) {
    ApplicationGrowth.of(arguments[1], Integer.parseInt(arguments[2]))
        .plan(Map.of("bootstrap.servers", arguments[0]))
        .execute(new GrowthProcess(arguments[3]));
  }

  @Override
  public void onStep(int index, String description) {
    print(description);
  }

  @Override
  public void onProgress(long done, long total, String unit) {
    if (unit.equals("rows") && done < total) {
      print(MOVING + done);
    }
  }

  private void print(String line) {
    System.out.println(line);
    if (line.startsWith(hangAt)) {
      Blocking.sleep(Duration.ofHours(1));
    }
  }
}
