package io.keystay.spring;

import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;

/**
 * Tells which partitions have been held too long. Thread-safe.
 *
 * <p>A gate's JMX bean says how many records wait and for how long, but not where. That is read off
 * each listener's consumer, on its own thread: the partitions that the gate has paused.
 */
final class HeldPartitions {
  private final Duration limit;
  private final Set<Watch> watches = ConcurrentHashMap.newKeySet();

  HeldPartitions(Duration limit) {
    this.limit = limit;
  }

  /** Returns the consumer to use in place of the gated one, which wraps the plain one. */
  Consumer<?, ?> watch(Consumer<?, ?> gated, Consumer<?, ?> plain) {
    var watch = new Watch(gated, plain);
    watches.add(watch);
    var proxies = new ProxyFactory(gated);
    proxies.addAdvice(watch);
    return (Consumer<?, ?>) proxies.getProxy(Consumer.class.getClassLoader());
  }

  /** Returns the health details. An empty partition delays nobody, and is left out. */
  Map<String, Object> details() {
    List<ClientBean> gates = ClientBean.all().stream().filter(ClientBean::isGate).toList();
    List<Map<String, Object>> overdue =
        gates.stream()
            .filter(gate -> gate.read("HeldLag") > 0 && gate.read("HeldMillis") > limit.toMillis())
            .map(this::describe)
            .toList();
    return Map.of("gates", gates.size(), "heldTooLong", overdue);
  }

  private Map<String, Object> describe(ClientBean gate) {
    Map<String, Object> detail = new LinkedHashMap<>();
    detail.put("clientId", gate.clientId());
    detail.put(
        "partitions",
        watches.stream()
            .filter(watch -> watch.clientId.equals(gate.clientId()))
            .flatMap(watch -> watch.held.stream().map(TopicPartition::toString))
            .distinct()
            .sorted()
            .toList());
    detail.put("records", (long) gate.read("HeldLag"));
    detail.put("seconds", (long) gate.read("HeldMillis") / 1000);
    return detail;
  }

  private final class Watch implements MethodInterceptor {
    private final Consumer<?, ?> gated;
    private final Consumer<?, ?> plain;
    private final String clientId;
    private volatile Set<TopicPartition> held = Set.of();

    Watch(Consumer<?, ?> gated, Consumer<?, ?> plain) {
      this.gated = gated;
      this.plain = plain;
      this.clientId =
          plain.metrics().keySet().stream()
              .map(metric -> metric.tags().get("client-id"))
              .filter(Objects::nonNull)
              .findAny()
              .orElse("");
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
      String method = call.getMethod().getName();
      if (method.equals("close")) {
        watches.remove(this);
      }
      Object result = call.proceed();
      if (method.equals("poll")) {
        Set<TopicPartition> paused = new HashSet<>(plain.paused());
        paused.removeAll(gated.paused());
        held = paused;
      }
      return result;
    }
  }
}
