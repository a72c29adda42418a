package io.keystay.kafka.growth;

import java.util.Map;

/** Grows an application in a JVM of its own, and prints how far it is. */
public final class GrowthProcess {
  static final String MOVING = "moving rows";

  private GrowthProcess() {}

  /** Takes the bootstrap servers, the application's id and the partition count. */
  public static void main(String[] arguments) {
    ApplicationGrowth.of(arguments[1], Integer.parseInt(arguments[2]))
        .plan(Map.of("bootstrap.servers", arguments[0]))
        .execute(
            new GrowthListener() {
              @Override
              public void onStep(int index, String description) {
                System.out.println(description);
              }

              @Override
              public void onProgress(long done, long total, String unit) {
                if (unit.equals("rows") && done < total) {
                  System.out.println(MOVING + ": " + done);
                }
              }
            });
  }
}
