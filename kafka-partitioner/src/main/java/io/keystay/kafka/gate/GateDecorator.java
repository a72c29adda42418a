package io.keystay.kafka.gate;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Collection;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Sends the calls on a consumer that concern the gate through it, and all others straight on. It is
 * a dynamic proxy because the methods of {@code Consumer} differ from one client to the next.
 */
final class GateDecorator implements InvocationHandler {
  private static final Object[] NO_ARGUMENTS = {};

  private final Consumer<?, ?> consumer;
  private final Gate gate;

  private GateDecorator(Consumer<?, ?> consumer, Gate gate) {
    this.consumer = consumer;
    this.gate = gate;
  }

  /** Returns the gated consumer, as {@code Consumer} or an interface that extends it. */
  static <T> T decorate(Class<T> type, Consumer<?, ?> consumer, Gate gate) {
    var handler = new GateDecorator(consumer, gate);
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  static boolean isGated(Consumer<?, ?> consumer) {
    return Proxy.isProxyClass(consumer.getClass())
        && Proxy.getInvocationHandler(consumer) instanceof GateDecorator;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // A consumer equals only itself.
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given)
      throws Throwable {
    Object[] arguments = given == null ? NO_ARGUMENTS : given;
    switch (method.getName()) {
      case "poll" -> {
        return gate.poll(
            arguments[0] instanceof Long millis
                ? Duration.ofMillis(millis)
                : (Duration) arguments[0]);
      }
      case "paused" -> {
        return gate.paused();
      }
      case "equals" -> {
        return proxy == arguments[0];
      }
      case "pause" -> gate.pause(partitions(arguments));
      case "resume" -> gate.resume(partitions(arguments));
      case "assign" -> gate.assign(partitions(arguments));
      case "unsubscribe" -> gate.unsubscribe();
      case "subscribe" -> subscribe(method, arguments);
      case "seek" -> {
        forward(method, arguments);
        long offset =
            arguments[1] instanceof OffsetAndMetadata commit
                ? commit.offset()
                : (Long) arguments[1];
        gate.sought(Set.of((TopicPartition) arguments[0]), offset);
      }
      case "seekToBeginning", "seekToEnd" -> {
        forward(method, arguments);
        gate.sought(
            partitions(arguments).isEmpty() ? consumer.assignment() : partitions(arguments),
            method.getName().equals("seekToEnd") ? Long.MAX_VALUE : 0);
      }
      case "close" -> {
        try (gate) {
          forward(method, arguments);
        }
      }
      default -> {
        return forward(method, arguments);
      }
    }
    return null;
  }

  /** Every form of {@code subscribe} has a twin that also takes a listener. */
  private void subscribe(Method method, Object[] arguments) throws Throwable {
    if (arguments[0] instanceof Collection<?> topics && topics.isEmpty()) {
      gate.unsubscribe(); // As Kafka does.
      return;
    }
    var callers =
        arguments.length == 1 ? null : (ConsumerRebalanceListener) requireNonNull(arguments[1]);
    Method twin =
        Consumer.class.getMethod(
            "subscribe", method.getParameterTypes()[0], ConsumerRebalanceListener.class);
    forward(twin, new Object[] {arguments[0], new Listener(callers)});
  }

  private @Nullable Object forward(Method method, Object[] arguments) throws Throwable {
    try {
      return method.invoke(consumer, arguments);
    } catch (InvocationTargetException e) {
      throw requireNonNull(e.getCause());
    }
  }

  @SuppressWarnings("unchecked") // The first parameter of each method that this is used for.
  private static Collection<TopicPartition> partitions(Object[] arguments) {
    return (Collection<TopicPartition>) arguments[0];
  }

  /** The gate hears of new partitions first, so that a seek by the caller has the last word. */
  private final class Listener implements ConsumerRebalanceListener {
    private final @Nullable ConsumerRebalanceListener callers;

    Listener(@Nullable ConsumerRebalanceListener callers) {
      this.callers = callers;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      try {
        gate.joined(partitions);
      } finally {
        if (callers != null) {
          callers.onPartitionsAssigned(partitions);
        }
      }
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      try {
        if (callers != null) {
          callers.onPartitionsRevoked(partitions);
        }
      } finally {
        gate.revoked(partitions);
      }
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      try {
        if (callers != null) {
          callers.onPartitionsLost(partitions);
        }
      } finally {
        gate.revoked(partitions);
      }
    }
  }
}
