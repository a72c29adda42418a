package io.keystay.examples.kafka;

import io.keystay.testkit.Broker;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Routing;
import java.io.PrintWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** The four chapters of the tour. Every figure comes from reading a topic back. */
final class TourStory {
  private static final Map<String, String> STOCK = Map.of();
  private static final String CELEBRITY = "a celebrity";

  private final Broker broker;
  private final List<String> keys;
  private final PrintWriter out;

  TourStory(Broker broker, List<String> keys, PrintWriter out) {
    this.broker = broker;
    this.keys = keys;
    this.out = out;
  }

  void growth() {
    say(
        "Send %,d distinct keys, grow the topic from 12 to 13 partitions, send them again.",
        keys.size());
    moved("Kafka's default", grow(STOCK));
    moved("Keystay", grow(keystay("new")));
  }

  void adoption() {
    say("%nAdopt a topic that Kafka's default has written, with its 12 partitions as the base.");
    String topic = written(STOCK, keys);
    broker.send(topic, keystay("12"), keys);
    moved("on switching", topic);
    broker.addPartitions(topic, 13);
    broker.send(topic, keystay("12"), keys);
    moved("on growing to 13", topic);
  }

  void cutover() {
    say("%nGrow a live topic. Two producers take turns on every key, and a plain consumer lags.");
    order("Kafka's default", LiveGrowth.withKafkaAlone(broker));
    order("Keystay, cutover", LiveGrowth.byCutover(broker));
  }

  void celebrity() {
    say("%nGive one key a third of the traffic, and bound the topic: keystay.bounded.topics.");
    List<String> stream =
        IntStream.range(0, 90_000)
            .mapToObj(i -> i % 3 == 0 ? CELEBRITY : keys.get((i - i / 3) % keys.size()))
            .toList();
    load("Kafka's default", written(STOCK, stream));

    String topic = broker.createTopic(broker.uniqueName("tour"), 12);
    Map<String, String> bounded = new HashMap<>(keystay("new"));
    bounded.put("keystay.bounded.topics", topic);
    broker.send(topic, bounded, stream);
    load("Keystay, bounded", topic);
  }

  private static Map<String, String> keystay(String base) {
    return Map.of(
        "partitioner.class",
        "io.keystay.kafka.KeystayPartitioner",
        "keystay.base.partitions",
        base);
  }

  private String written(Map<String, String> settings, List<String> stream) {
    String topic = broker.createTopic(broker.uniqueName("tour"), 12);
    broker.send(topic, settings, stream);
    return topic;
  }

  private String grow(Map<String, String> settings) {
    String topic = written(settings, keys);
    broker.addPartitions(topic, 13);
    broker.send(topic, settings, keys);
    return topic;
  }

  private void moved(String label, String topic) {
    say(
        "  %-17s %5.1f%% of keys changed partition",
        label, 100.0 * Routing.of(broker, topic).splitKeys().size() / keys.size());
  }

  private void order(String label, Ledger ledger) {
    say(
        "  %-17s %5d of %d keys out of order; records lost: %d",
        label, ledger.reorderedKeys().size(), LiveGrowth.KEYS.size(), ledger.missing().size());
  }

  private void load(String label, String topic) {
    Routing routing = Routing.of(broker, topic);
    say(
        "  %-17s %5.2f x the mean in the fullest partition; keys split: %,d",
        label, routing.peakOverMean(), routing.splitKeys().size());
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private void say(String format, Object... values) {
    out.println(String.format(Locale.ROOT, format, values));
  }
}
