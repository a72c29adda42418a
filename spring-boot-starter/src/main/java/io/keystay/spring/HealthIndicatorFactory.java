package io.keystay.spring;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.util.ClassUtils;

/**
 * Makes the health indicator by reflection, since Boot 3 and 4 have the same types in different
 * packages. It is always up: a held partition waits for its group, and a restart would not help.
 */
final class HealthIndicatorFactory implements FactoryBean<Object> {
  static final String BOOT_3 = "org.springframework.boot.actuate.health";
  static final String BOOT_4 = "org.springframework.boot.health.contributor";

  private final Class<?> indicator;
  private final Class<?> health;
  private final Supplier<HeldPartitions> held;

  HealthIndicatorFactory(String bootPackage, Supplier<HeldPartitions> held) {
    this.indicator = ClassUtils.resolveClassName(bootPackage + ".HealthIndicator", null);
    this.health = ClassUtils.resolveClassName(bootPackage + ".Health", null);
    this.held = held;
  }

  @Override
  public Class<?> getObjectType() {
    return indicator;
  }

  @Override
  public Object getObject() throws ReflectiveOperationException {
    Callable<Object> check = this::check;
    MethodHandle call =
        MethodHandles.lookup().findVirtual(Callable.class, "call", methodType(Object.class));
    return MethodHandleProxies.asInterfaceInstance(indicator, call.bindTo(check));
  }

  private Object check() throws ReflectiveOperationException {
    Object builder = health.getMethod("up").invoke(null);
    builder.getClass().getMethod("withDetails", Map.class).invoke(builder, held.get().details());
    return builder.getClass().getMethod("build").invoke(builder);
  }
}
