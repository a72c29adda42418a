package io.keystay.kafka.internal.producer;

import io.keystay.kafka.internal.control.Stamp;
import java.util.HexFormat;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * A thread's present call of {@code send}, which the interceptor begins and the partitioner
 * completes. For that thread.
 */
public final class Send {
  /** The topic in which the record counts as in flight. */
  TopicSends<?> topic;

  /** When the call first had to wait, if it has. All its waits share {@code max.block.ms}. */
  long waitingSince;

  boolean hasWaited;
  @Nullable StampHeader header;

  Send(TopicSends<?> topic) {
    this.topic = topic;
  }

  /** Fills in the header that the interceptor added. */
  public void stamp(byte[] value) {
    if (header != null) {
      header.value = value;
    }
  }

  /** Makes a later send read the topic's record again. */
  public void doubtRecord() {
    topic.doubtRecord();
  }

  /**
   * Only an interceptor can add a header, and only the partitioner knows what it must say: another
   * interceptor may change the topic in between, and a cutover may change the placement.
   */
  static final class StampHeader implements Header {
    private static final byte[] BLANK = {};

    private byte[] value = BLANK;

    @Override
    public String key() {
      return Stamp.HEADER;
    }

    @Override
    public byte[] value() {
      return value;
    }

    @Override
    public String toString() {
      return Stamp.HEADER + "=" + HexFormat.of().formatHex(value);
    }
  }
}
