package io.keystay.spring.service;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A running Boot application as a test sees it. It names only the JDK's types, so the application
 * can have a class loader with another release of Boot and of Kafka.
 */
public interface Service extends AutoCloseable {
  /** Sends a record for each key, and returns when all are acknowledged. */
  void send(String topic, Map<String, String> records);

  /** Returns the ids of the listeners that read the topic. */
  List<String> listeners();

  /** Returns whether every listener has joined its group and knows where to start. */
  boolean isListening();

  /** Pauses or resumes a partition of the topic in every listener, as an application may. */
  void setPaused(int partition, boolean paused);

  void restartStreams();

  /** Returns the value that {@code KafkaTemplate.receive} finds in the topic. */
  String receive(int partition, long offset);

  /** Evaluates an expression on the application's beans. */
  Object evaluate(String expression);

  Set<String> meterNames();

  /** Returns the sum of the meters with this name. */
  double meter(String name);

  @Override
  void close();
}
