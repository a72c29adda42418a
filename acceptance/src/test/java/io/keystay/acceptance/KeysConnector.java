package io.keystay.acceptance;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/** Writes each key of its setting {@code keys} once, and leaves the partition to the worker. */
public final class KeysConnector extends SourceConnector {
  private Map<String, String> settings;

  @Override
  public void start(Map<String, String> settings) {
    this.settings = settings;
  }

  @Override
  public Class<? extends Task> taskClass() {
    return KeysTask.class;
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

  public static final class KeysTask extends SourceTask {
    private final List<SourceRecord> unsent = new ArrayList<>();

    @Override
    public void start(Map<String, String> settings) {
      Schema text = Schema.STRING_SCHEMA;
      for (String key : settings.get("keys").split(",", -1)) {
        unsent.add(new SourceRecord(null, null, settings.get("topic"), text, key, text, ""));
      }
    }

    @Override
    public List<SourceRecord> poll() throws InterruptedException {
      Thread.sleep(10);
      return unsent.isEmpty() ? null : List.of(unsent.remove(0));
    }

    @Override
    public void stop() {}

    @Override
    public String version() {
      return "1";
    }
  }
}
