package io.keystay.flink.twophase;

import io.keystay.flink.twophase.Orders.Order;
import io.keystay.testkit.flink.ScriptedSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/** A log of orders and watermarks that a test appends to, and a job replays from its checkpoint. */
final class Feed {
  private static final Map<String, Feed> FEEDS = new ConcurrentHashMap<>();

  private final String id = UUID.randomUUID().toString();
  private final List<Consumer<Output<StreamRecord<Order>>>> steps =
      Collections.synchronizedList(new ArrayList<>());
  private volatile int read;
  private volatile boolean ended;

  Feed() {
    FEEDS.put(id, this);
  }

  DataStream<Order> in(StreamExecutionEnvironment env) {
    return new Reader(id).in(env, TypeInformation.of(Order.class), 1).uid("feed");
  }

  Feed send(Order order) {
    steps.add(out -> out.collect(new StreamRecord<>(order, order.time())));
    return this;
  }

  /** Sends orders, and now and then a watermark that lags so far behind one of them. */
  Feed send(List<Order> orders, int lag) {
    for (Order order : orders) {
      send(order);
      if (order.amount() % 10 == 0) {
        watermark(order.time() - lag - 1);
      }
    }
    return this;
  }

  Feed watermark(long time) {
    steps.add(out -> out.emitWatermark(new Watermark(time)));
    return this;
  }

  void goIdle() {
    steps.add(out -> out.emitWatermarkStatus(WatermarkStatus.IDLE));
  }

  Feed end() {
    ended = true;
    return this;
  }

  boolean isRead() {
    return read == steps.size();
  }

  private static final class Reader extends ScriptedSource<Order> {
    private static final long serialVersionUID = 1L;

    private final String id;

    Reader(String id) {
      this.id = id;
    }

    @Override
    protected boolean play(int step) {
      Feed feed = FEEDS.get(id);
      feed.read = step;
      if (step == feed.steps.size()) {
        return false;
      }
      output.emitWatermarkStatus(WatermarkStatus.ACTIVE);
      feed.steps.get(step).accept(output);
      return true;
    }

    @Override
    protected boolean hasEnded() {
      return FEEDS.get(id).ended;
    }
  }
}
