package io.keystay.kafka.internal.control;

import static java.util.Comparator.comparing;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What growth must know of a Kafka Streams application and cannot see in its topics. The
 * application publishes it to the control topic. The format is in {@code docs/growing-streams.md}.
 *
 * @param isolation the {@code isolation.level} with which the application reads
 * @param sources the inputs and repartition topics
 * @param stores the stores whose rows can be moved
 * @param obstacles whatever rules growth out, such as any other store
 * @param tiedInputs the inputs whose partition count sets that of any store or repartition topic
 * @param globalInputs the topics of global stores
 */
public record Manifest(
    String application,
    String isolation,
    List<Source> sources,
    List<Store> stores,
    List<Obstacle> obstacles,
    List<String> tiedInputs,
    List<String> globalInputs) {
  private static final int VERSION = 1;
  private static final String KEY_PREFIX = "streams/";

  /**
   * A topic that the application reads.
   *
   * @param internal whether it is a repartition topic
   * @param fixedPartitions the count that the topology demands, or zero
   */
  public record Source(String topic, boolean internal, String base, int fixedPartitions) {}

  /**
   * A store with a changelog.
   *
   * @param changelog an input, if the store restores straight from that
   * @param sources the topics whose records reach it, which all have one base
   * @param windowMillis the size of its windows, or zero
   * @param retentionMillis how long in stream time it keeps a window, or zero
   * @param custom whether the application's own code chooses its keys
   */
  public record Store(
      String name,
      String changelog,
      KeyLayout layout,
      List<String> sources,
      long windowMillis,
      long retentionMillis,
      boolean custom) {
    public Store {
      sources = sources.stream().sorted().toList();
    }
  }

  /** Why the application cannot grow, and the way out, in whole sentences. */
  public record Obstacle(String reason, String remedy) {}

  public Manifest {
    sources = sources.stream().sorted(comparing(Source::topic)).toList();
    stores = stores.stream().sorted(comparing(Store::name)).toList();
    obstacles = obstacles.stream().sorted(comparing(Obstacle::reason)).toList();
    tiedInputs = tiedInputs.stream().sorted().toList();
    globalInputs = globalInputs.stream().sorted().toList();
  }

  /** Returns the manifest that an application published last. */
  public static Optional<Manifest> of(ControlState control, String application) {
    return control.get(KEY_PREFIX + application).map(Manifest::of);
  }

  /** Returns the manifests of all applications that have published one. */
  public static List<Manifest> all(ControlState control) {
    return control.records(KEY_PREFIX).stream().map(Manifest::of).toList();
  }

  /** Returns every topic that grows with the application. */
  public Set<String> topics() {
    Set<String> topics = new LinkedHashSet<>();
    sources.forEach(source -> topics.add(source.topic()));
    stores.forEach(store -> topics.add(store.changelog()));
    return topics;
  }

  public Optional<Source> source(String topic) {
    return sources.stream().filter(source -> source.topic().equals(topic)).findAny();
  }

  /** Returns the base that places a store's rows. */
  public String baseOf(Store store) {
    return source(store.sources().get(0)).orElseThrow().base();
  }

  /** Returns whether a topic's records reach a store without being repartitioned on the way. */
  public boolean feedsState(String topic) {
    return stores.stream().anyMatch(store -> store.sources().contains(topic));
  }

  /**
   * Returns whether the application must grow before it can run on more of a topic's partitions.
   */
  public boolean isTiedTo(String topic) {
    return tiedInputs.contains(topic) || feedsState(topic);
  }

  /** Returns whether a store restores straight from an input. */
  public boolean restoresFrom(String input) {
    return stores.stream().anyMatch(store -> store.changelog().equals(input));
  }

  public ControlRecord toControlRecord() {
    Map<String, String> fields = new HashMap<>();
    fields.put("application", application);
    fields.put("isolation", isolation);
    for (int i = 0; i < sources.size(); i++) {
      Source source = sources.get(i);
      String prefix = "source." + i;
      fields.put(prefix, source.topic());
      fields.put(prefix + ".internal", String.valueOf(source.internal()));
      fields.put(prefix + ".base", source.base());
      fields.put(prefix + ".fixed.partitions", String.valueOf(source.fixedPartitions()));
    }
    for (int i = 0; i < stores.size(); i++) {
      Store store = stores.get(i);
      String prefix = "store." + i;
      fields.put(prefix, store.name());
      fields.put(prefix + ".changelog", store.changelog());
      fields.put(prefix + ".layout", store.layout().name());
      fields.put(prefix + ".sources", String.join(",", store.sources()));
      fields.put(prefix + ".window.ms", String.valueOf(store.windowMillis()));
      fields.put(prefix + ".retention.ms", String.valueOf(store.retentionMillis()));
      fields.put(prefix + ".custom", String.valueOf(store.custom()));
    }
    for (int i = 0; i < obstacles.size(); i++) {
      fields.put("obstacle." + i, obstacles.get(i).reason());
      fields.put("obstacle." + i + ".remedy", obstacles.get(i).remedy());
    }
    ControlRecord.putList(fields, "tied.", tiedInputs);
    ControlRecord.putList(fields, "global.", globalInputs);
    return ControlRecord.of(KEY_PREFIX + application, VERSION, fields);
  }

  public static Manifest of(ControlRecord record) {
    record.requireVersionAtMost(VERSION);
    return new Manifest(
        record.get("application"),
        record.get("isolation"),
        record.numbered("source.").stream().map(prefix -> source(record, prefix)).toList(),
        record.numbered("store.").stream().map(prefix -> store(record, prefix)).toList(),
        record.numbered("obstacle.").stream()
            .map(prefix -> new Obstacle(record.get(prefix), record.get(prefix + ".remedy")))
            .toList(),
        record.list("tied."),
        record.list("global."));
  }

  private static Source source(ControlRecord record, String prefix) {
    return new Source(
        record.get(prefix),
        Boolean.parseBoolean(record.get(prefix + ".internal")),
        record.get(prefix + ".base"),
        Integer.parseInt(record.get(prefix + ".fixed.partitions")));
  }

  private static Store store(ControlRecord record, String prefix) {
    return new Store(
        record.get(prefix),
        record.get(prefix + ".changelog"),
        KeyLayout.valueOf(record.get(prefix + ".layout")),
        List.of(record.get(prefix + ".sources").split(",")),
        Long.parseLong(record.get(prefix + ".window.ms")),
        Long.parseLong(record.get(prefix + ".retention.ms")),
        Boolean.parseBoolean(record.get(prefix + ".custom")));
  }
}
