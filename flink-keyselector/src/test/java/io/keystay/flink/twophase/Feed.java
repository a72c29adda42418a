package io.keystay.flink.twophase;

import io.keystay.flink.twophase.Orders.Order;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;

/** A log of orders and watermarks that a test appends to, and a job replays from its checkpoint. */
@SuppressWarnings("deprecation") // Only the old kind of source takes a script in a few lines.
final class Feed {
  private static final Map<String, Feed> FEEDS = new ConcurrentHashMap<>();

  private final String id = UUID.randomUUID().toString();
  private final List<Consumer<SourceFunction.SourceContext<Order>>> steps =
      Collections.synchronizedList(new ArrayList<>());
  private volatile int read;
  private volatile boolean ended;

  Feed() {
    FEEDS.put(id, this);
  }

  DataStream<Order> in(StreamExecutionEnvironment env) {
    return env.addSource(new Reader(id)).uid("feed");
  }

  Feed send(Order order) {
    steps.add(out -> out.collectWithTimestamp(order, order.time()));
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
    steps.add(SourceFunction.SourceContext::markAsTemporarilyIdle);
  }

  Feed end() {
    ended = true;
    return this;
  }

  boolean isRead() {
    return read == steps.size();
  }

  private static final class Reader implements SourceFunction<Order>, CheckpointedFunction {
    private static final long serialVersionUID = 1L;

    private final String id;
    private transient ListState<Integer> saved;
    private int position;
    private volatile boolean cancelled;

    Reader(String id) {
      this.id = id;
    }

    @Override
    public void run(SourceContext<Order> out) throws InterruptedException {
      Feed feed = FEEDS.get(id);
      while (!cancelled && !(feed.ended && position == feed.steps.size())) {
        feed.read = position;
        if (position == feed.steps.size()) {
          Thread.sleep(5);
          continue;
        }
        synchronized (out.getCheckpointLock()) {
          feed.steps.get(position++).accept(out);
        }
      }
    }

    @Override
    public void cancel() {
      cancelled = true;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
      saved =
          context
              .getOperatorStateStore()
              .getListState(new ListStateDescriptor<>("position", Integer.class));
      saved.get().forEach(restored -> position = restored);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
      saved.update(List.of(position));
    }
  }
}
