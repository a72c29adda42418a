package io.keystay.kafka.growth.plan;

/** Why a growth was refused. A later release may add codes. */
public enum RefusalCode {
  /** A topic does not exist. */
  NO_SUCH_TOPIC,
  /** The topic belongs to Kafka, to Keystay or to a Kafka Streams application. */
  INTERNAL_TOPIC,
  /** The topic cannot have the partition count that was asked for. */
  IMPOSSIBLE_COUNT,
  /** No base was given, and nothing tells it. */
  UNKNOWN_BASE,
  /** The base contradicts the topic's record or its data. */
  WRONG_BASE,
  /** The cluster denies a permission or a request that the growth needs. */
  NOT_PERMITTED,
  /** The brokers are older than growth needs. */
  OLD_BROKER,
  /** Values were to be moved in a topic that is not compacted, or not in one that is. */
  COMPACTION,
  /** An earlier growth has to be finished first. */
  UNFINISHED_GROWTH,
  /** The cluster is no longer as it was when the plan was made. */
  CHANGED_MEANWHILE,

  /** A producer that should be closed is writing. */
  ACTIVE_PRODUCER,
  /** A producer takes no part in the cutover, or still uses the old partition count. */
  UNCOORDINATED_PRODUCER,
  /** A coordinated producer did not finish its sends within the pause. */
  PRODUCER_NOT_DRAINED,
  /** A group has no gate, and cannot be waited for. */
  UNGATED_GROUP,
  /** A group commits nothing, or is too far behind to be waited for. */
  GROUP_BEHIND,
  /** Records would expire while their partition is held. */
  SHORT_RETENTION,

  /** The growth would break another Kafka Streams application. */
  DEPENDENT_APPLICATION,
  /** The application has published no manifest. */
  NO_MANIFEST,
  /** The application is running. */
  APPLICATION_RUNNING,
  /** The application has records to consume. */
  APPLICATION_BEHIND,
  /** A store or the topology cannot grow exactly. */
  UNMOVABLE_STATE,
  /** A windowed store would lose windows, because some partitions lag behind others in time. */
  UNEVEN_STREAM_TIME,
  /** Records or rows lie outside their keys' homes. */
  MISPLACED_RECORDS,
  /** A resent record would follow a newer record of its key. */
  REORDERING,
  /** The topic would reject the copy of a row. */
  REJECTED_ROW
}
