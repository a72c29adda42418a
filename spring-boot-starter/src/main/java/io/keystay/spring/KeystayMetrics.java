package io.keystay.spring;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static javax.management.MBeanServerDelegate.DELEGATE_NAME;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanServerNotification;
import javax.management.Notification;
import javax.management.NotificationListener;
import org.jspecify.annotations.Nullable;

/** Repeats the JMX beans of Keystay's clients as meters, which come and go with them. */
final class KeystayMetrics implements MeterBinder, AutoCloseable {
  private final List<Binding> bindings = new CopyOnWriteArrayList<>();

  @Override
  public void bindTo(MeterRegistry registry) {
    var binding = new Binding(registry);
    try {
      ClientBean.SERVER.addNotificationListener(DELEGATE_NAME, binding, null, null);
    } catch (InstanceNotFoundException e) {
      throw new IllegalStateException(e);
    }
    bindings.add(binding);
    ClientBean.all().forEach(binding::update);
  }

  @Override
  public void close() throws JMException {
    for (Binding binding : bindings) {
      ClientBean.SERVER.removeNotificationListener(DELEGATE_NAME, binding);
    }
    bindings.clear();
  }

  private static final class Binding implements NotificationListener {
    private final MeterRegistry registry;
    private final Map<ClientBean, List<Meter>> meters = new HashMap<>();

    Binding(MeterRegistry registry) {
      this.registry = registry;
    }

    @Override
    public void handleNotification(Notification notification, @Nullable Object handback) {
      if (notification instanceof MBeanServerNotification event
          && ClientBean.isOurs(event.getMBeanName())) {
        update(new ClientBean(event.getMBeanName()));
      }
    }

    /** Asks whether the bean exists now, since news of it can arrive out of order. */
    synchronized void update(ClientBean bean) {
      if (ClientBean.SERVER.isRegistered(bean.name())) {
        // Meters refer to the bean weakly, and the map's key keeps it.
        meters.computeIfAbsent(bean, key -> new Meters(key, registry).register());
      } else {
        meters.getOrDefault(bean, List.of()).forEach(registry::remove);
        meters.remove(bean);
      }
    }
  }

  private record Meters(ClientBean bean, MeterRegistry registry) {
    List<Meter> register() {
      return switch (bean.type()) {
        case "gate" ->
            List.of(
                gauge("keystay.gate.held.partitions", "HeldPartitions"),
                gauge("keystay.gate.held.lag", "HeldLag"),
                TimeGauge.builder(
                        "keystay.gate.held.time", bean, MILLISECONDS, b -> b.read("HeldMillis"))
                    .tags(tags())
                    .register(registry),
                counter("keystay.gate.misplaced.records", "MisplacedRecords"));
        case "coordinated-topic" ->
            List.of(
                gauge("keystay.producer.active.partitions", "ActivePartitions"),
                gauge("keystay.producer.unused.partitions", "UnusedPartitions"),
                gauge("keystay.producer.paused", "Paused"),
                FunctionCounter.builder(
                        "keystay.producer.paused.time", bean, b -> b.read("PausedMillis") / 1000)
                    .baseUnit("seconds")
                    .tags(tags())
                    .register(registry),
                gauge("keystay.producer.records.in.flight", "RecordsInFlight"));
        case "bounded-topic" ->
            List.of(
                counter("keystay.bounded.records", "Records"),
                counter("keystay.bounded.spilled.records", "SpilledRecords"),
                gauge("keystay.bounded.peak.over.mean", "PeakOverMean"));
        default -> List.of();
      };
    }

    private Meter gauge(String name, String attribute) {
      return Gauge.builder(name, bean, b -> b.read(attribute)).tags(tags()).register(registry);
    }

    private Meter counter(String name, String attribute) {
      return FunctionCounter.builder(name, bean, b -> b.read(attribute))
          .tags(tags())
          .register(registry);
    }

    private Tags tags() {
      Tags client =
          Tags.of("client.id", bean.clientId(), "client.instance", bean.key("instance", "1"));
      return bean.isGate() ? client : client.and("topic", bean.key("topic", ""));
    }
  }
}
