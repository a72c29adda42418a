package io.keystay.testkit;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * Prints the delay, partition and value of every record. It keeps falling behind in so many
 * partitions as its setting {@code lagging} says, so that it would reorder keys if it could.
 */
public final class PrintingConnector extends SinkConnector {
  private Map<String, String> settings = Map.of();

  /** Creates a connector, which Connect then starts. */
  public PrintingConnector() {}

  @Override
  public void start(Map<String, String> settings) {
    this.settings = settings;
  }

  @Override
  public Class<? extends Task> taskClass() {
    return PrintingTask.class;
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return List.of(settings);
  }

  @Override
  public void stop() {}

  @Override
  public ConfigDef config() {
    return new ConfigDef();
  }

  @Override
  public String version() {
    return "1";
  }

  public static final class PrintingTask extends SinkTask {
    private int lagging;

    /** Creates a task, which Connect then starts. */
    public PrintingTask() {}

    @Override
    public void start(Map<String, String> settings) {
      lagging = Integer.parseInt(settings.getOrDefault("lagging", "0"));
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      records.forEach(
          r ->
              System.out.println(
                  "after "
                      + (System.currentTimeMillis() - r.timestamp())
                      + " ms got "
                      + r.kafkaPartition()
                      + " "
                      + r.value()));
      TopicPartition[] slow =
          context.assignment().stream()
              .filter(partition -> partition.partition() < lagging)
              .toArray(TopicPartition[]::new);
      if (System.currentTimeMillis() % 2_000 < 1_500) {
        context.pause(slow);
      } else {
        context.resume(slow);
      }
      context.timeout(100);
    }

    @Override
    public void stop() {}

    @Override
    public String version() {
      return "1";
    }
  }
}
