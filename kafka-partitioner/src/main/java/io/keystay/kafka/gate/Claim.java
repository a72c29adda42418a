package io.keystay.kafka.gate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that a member had before a rebalance. An eager member gives them all up before it
 * joins, so it tells the leader of them in its subscription's user data.
 *
 * <p>The format is big-endian: the generation, the number of topics, and for each topic the length
 * of its name, the name, the number of partitions and the partitions. The length has two bytes and
 * the other numbers four. A later version may append to that.
 *
 * @param generation the group's generation in which the member was given the partitions
 */
record Claim(int generation, List<TopicPartition> partitions) {
  static final Claim NONE = new Claim(-1, List.of());

  ByteBuffer encode() {
    Map<String, List<TopicPartition>> topics =
        partitions.stream().collect(groupingBy(TopicPartition::topic));
    int names = topics.keySet().stream().mapToInt(topic -> topic.getBytes(UTF_8).length).sum();
    ByteBuffer data = ByteBuffer.allocate(8 + 6 * topics.size() + names + 4 * partitions.size());
    data.putInt(generation).putInt(topics.size());
    topics.forEach(
        (topic, owned) -> {
          byte[] name = topic.getBytes(UTF_8);
          data.putShort((short) name.length).put(name).putInt(owned.size());
          owned.forEach(partition -> data.putInt(partition.partition()));
        });
    return data.flip();
  }

  /** Returns nothing for data that is absent or cut short, which only costs stickiness. */
  static Optional<Claim> decode(@Nullable ByteBuffer userData) {
    if (userData == null) {
      return Optional.empty();
    }
    ByteBuffer data = userData.duplicate();
    try {
      int generation = data.getInt();
      List<TopicPartition> partitions = new ArrayList<>();
      for (int topics = data.getInt(); topics > 0; topics--) {
        byte[] name = new byte[data.getChar()];
        data.get(name);
        String topic = new String(name, UTF_8);
        for (int count = data.getInt(); count > 0; count--) {
          partitions.add(new TopicPartition(topic, data.getInt()));
        }
      }
      return Optional.of(new Claim(generation, partitions));
    } catch (BufferUnderflowException e) {
      return Optional.empty();
    }
  }
}
