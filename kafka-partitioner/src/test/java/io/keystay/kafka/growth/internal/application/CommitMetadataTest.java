package io.keystay.kafka.growth.internal.application;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.kafka.streams.processor.internals.ProcessorMetadata;
import org.apache.kafka.streams.processor.internals.TopicPartitionMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommitMetadataTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void encodeAndDecode_anyMarks_agreeWithKafkaStreams(boolean withMarks) {
    Map<String, Long> marks = withMarks ? Map.of("hourly", 7L, "täglich", 8L) : Map.of();
    var ours = new CommitMetadata(42, marks);
    var theirs = new TopicPartitionMetadata(42, new ProcessorMetadata(marks));

    assertThat(CommitMetadata.decode(theirs.encode())).isEqualTo(ours);
    assertThat(TopicPartitionMetadata.decode(ours.encode())).isEqualTo(theirs);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "set by hand", "Ag==", "AgAAAAAAAAAqAAAAAX////8="})
  void decode_otherText_isNone(String text) {
    assertThat(CommitMetadata.decode(text)).isEqualTo(CommitMetadata.NONE);
  }

  @Test
  void merge_twoPartitions_takesTheLaterOfEachTime() {
    var first = new CommitMetadata(5, Map.of("a", 9L, "b", 1L));
    var second = new CommitMetadata(6, Map.of("b", 2L));

    assertThat(first.merge(second)).isEqualTo(new CommitMetadata(6, Map.of("a", 9L, "b", 2L)));
  }
}
