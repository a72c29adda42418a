package io.keystay.flink.sql;

import io.keystay.testkit.flink.ScriptedSource;
import java.util.SplittableRandom;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.Row;

/**
 * One bid for each item in each round. A round is a second of event time, and ends in a watermark.
 */
final class Bids extends ScriptedSource<Row> {
  static final int ITEMS = 300;
  static final TypeInformation<Row> TYPE =
      Types.ROW_NAMED(new String[] {"item", "bidder", "price"}, Types.STRING, Types.INT, Types.INT);

  // The cluster runs in the test's JVM, and one such job at a time.
  static volatile int roundsAllowed;
  static volatile int roundsSent;
  static volatile boolean ended;

  private static final long serialVersionUID = 1L;

  static void reset() {
    roundsAllowed = 0;
    roundsSent = 0;
    ended = false;
  }

  @Override
  protected boolean play(int step) {
    int round = step / ITEMS;
    roundsSent = round;
    if (round >= roundsAllowed) {
      return false;
    }
    var random = new SplittableRandom(step);
    // No two prices are equal, so that every ranking has one answer.
    int price = random.nextInt(1000) * 10_000 + step;
    long time = 1000L * round + step % ITEMS;
    output.collect(
        new StreamRecord<>(Row.of("item-" + step % ITEMS, random.nextInt(50), price), time));
    if (step % ITEMS == ITEMS - 1) {
      output.emitWatermark(new Watermark(time));
    }
    return true;
  }

  @Override
  protected boolean hasEnded() {
    return ended;
  }
}
