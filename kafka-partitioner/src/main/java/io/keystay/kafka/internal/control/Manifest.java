package io.keystay.kafka.internal.control;

import static java.util.Comparator.comparing;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/**
 * What growth must know of a Kafka Streams application and cannot see in its topics. The
 * application publishes it to the control topic. The format is in {@code docs/control-topic.md}.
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
  private static final String ACTIVE = ".active.partitions";

  /**
   * A topic that the application reads.
   *
   * @param internal whether it is a repartition topic
   * @param fixedPartitions the count that the topology demands, or zero
   * @param activePartitions how many partitions placed its keys when the application started, if
   *     that was not all of them; else zero
   */
  public record Source(
      String topic, boolean internal, String base, int fixedPartitions, int activePartitions) {}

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

  /**
   * Returns the manifests that name a topic. No other is decoded, so one in a later format stands
   * in the way only of its own topics.
   */
  public static List<Manifest> naming(ControlState control, String topic) {
    return control.records(KEY_PREFIX).stream()
        .filter(record -> record.fields().containsValue(topic))
        .map(Manifest::of)
        .filter(
            manifest -> manifest.topics().contains(topic) || manifest.globalInputs.contains(topic))
        .toList();
  }

  /** Returns whether an application has published a manifest, in whatever format. */
  public static boolean exists(ControlState control, String application) {
    return control.get(KEY_PREFIX + application).isPresent();
  }

  /**
   * Returns the group whose members are the running instances. With only global stores, Kafka
   * Streams joins none, so Keystay joins one for it.
   */
  public String group() {
    return sources.isEmpty() ? application + ".keystay-global" : application;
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

  /**
   * Returns the count that placed the rows which came from an input, if the application started
   * while that input had unused partitions. The changelogs then do not show it.
   */
  public OptionalInt countOfRows(Source input, ControlState control) {
    int grownTo =
        ApplicationRecord.latest(control, application)
            .filter(ApplicationRecord::ended)
            .map(ApplicationRecord::to)
            .orElse(0);
    return input.activePartitions() == 0
        ? OptionalInt.empty()
        : OptionalInt.of(Math.max(input.activePartitions(), grownTo));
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
      if (source.activePartitions() != 0) {
        fields.put(prefix + ACTIVE, String.valueOf(source.activePartitions()));
      }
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
        Integer.parseInt(record.get(prefix + ".fixed.partitions")),
        Integer.parseInt(record.fields().getOrDefault(prefix + ACTIVE, "0")));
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
