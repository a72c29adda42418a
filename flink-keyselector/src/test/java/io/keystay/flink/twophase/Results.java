package io.keystay.flink.twophase;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;

/** What a stream has emitted so far, on a cluster in this JVM. */
record Results<T>(String id) {
  private static final Map<String, Queue<Object>> EMITTED = new ConcurrentHashMap<>();

  static <T> Results<T> of(DataStream<T> stream) {
    var results = new Results<T>(UUID.randomUUID().toString());
    EMITTED.put(results.id, new ConcurrentLinkedQueue<>());
    results.addFrom(stream);
    return results;
  }

  void addFrom(DataStream<T> stream) {
    String queue = id;
    // Chained to the operator under test, which keeps each key's results in order.
    stream.filter(value -> EMITTED.get(queue).add(value)).setParallelism(stream.getParallelism());
  }

  @SuppressWarnings("unchecked")
  List<T> all() {
    return (List<T>) List.copyOf(EMITTED.get(id));
  }

  /** Returns the last result under each name. */
  static Map<String, Long> last(Results<Tuple2<String, Long>> results) {
    Map<String, Long> last = new LinkedHashMap<>();
    results.all().forEach(result -> last.put(result.f0, result.f1));
    return last;
  }
}
