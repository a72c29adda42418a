package io.keystay.examples.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.flink.Keystay;
import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.KeystayPartitioner;
import java.io.IOException;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Keeps each customer's total, from a topic of orders to a topic of totals. In both, the key is the
 * customer and the value is a number in text.
 *
 * <p>It differs from a stock job in the three places that name Keystay.
 */
public final class CustomerTotalsJob {
  static final String GROUP = "customer-totals";

  public record Order(String customerId, long amount) {}

  public record Total(String customerId, long amount) {}

  private CustomerTotalsJob() {}

  /** Returns an environment that holds the job. */
  static StreamExecutionEnvironment build(
      Configuration config, String servers, String ordersTopic, String totalsTopic) {
    Keystay.configure(config);
    var env = StreamExecutionEnvironment.getExecutionEnvironment(config);

    DataStream<Order> orders =
        env.fromSource(source(servers, ordersTopic), WatermarkStrategy.noWatermarks(), "Orders")
            .uid("orders");
    Keystay.keyBy(orders, Order::customerId)
        .process(new CustomerTotals())
        .uid("totals")
        .sinkTo(sink(servers, totalsTopic))
        .uid("totals-sink");
    return env;
  }

  private static KafkaSource<Order> source(String servers, String topic) {
    return KafkaSource.<Order>builder()
        .setBootstrapServers(servers)
        .setTopics(topic)
        .setGroupId(GROUP)
        .setDeserializer(new OrderFormat())
        .build();
  }

  private static KafkaSink<Total> sink(String servers, String topic) {
    return KafkaSink.<Total>builder()
        .setBootstrapServers(servers)
        .setProperty(ProducerConfig.PARTITIONER_CLASS_CONFIG, KeystayPartitioner.class.getName())
        .setProperty(KeystayConfig.BASE_PARTITIONS_CONFIG, topic + ":new")
        .setRecordSerializer(new TotalFormat(topic))
        .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
        .setTransactionalIdPrefix(GROUP)
        // Flink's default of an hour is more than a broker allows by default.
        .setProperty(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, "600000")
        .build();
  }

  private static final class CustomerTotals extends KeyedProcessFunction<String, Order, Total> {
    private static final long serialVersionUID = 1L;

    @SuppressWarnings("NullAway.Init") // Set in open.
    private transient ValueState<Long> total;

    @Override
    public void open(OpenContext context) {
      total = getRuntimeContext().getState(new ValueStateDescriptor<>("total", Types.LONG));
    }

    @Override
    public void processElement(Order order, Context context, Collector<Total> out)
        throws IOException {
      Long before = total.value();
      long after = order.amount() + (before == null ? 0 : before);
      total.update(after);
      out.collect(new Total(order.customerId(), after));
    }
  }

  private static final class OrderFormat implements KafkaRecordDeserializationSchema<Order> {
    private static final long serialVersionUID = 1L;

    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Order> out) {
      long amount = Long.parseLong(new String(record.value(), UTF_8));
      out.collect(new Order(new String(record.key(), UTF_8), amount));
    }

    @Override
    public TypeInformation<Order> getProducedType() {
      return TypeInformation.of(Order.class);
    }
  }

  /** Names no partition, which leaves the choice to the producer's partitioner. */
  private record TotalFormat(String topic) implements KafkaRecordSerializationSchema<Total> {
    @Override
    public ProducerRecord<byte[], byte[]> serialize(
        Total total, KafkaSinkContext context, Long timestamp) {
      byte[] amount = Long.toString(total.amount()).getBytes(UTF_8);
      return new ProducerRecord<>(topic, total.customerId().getBytes(UTF_8), amount);
    }
  }
}
