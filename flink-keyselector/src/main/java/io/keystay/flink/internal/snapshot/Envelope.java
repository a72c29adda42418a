package io.keystay.flink.internal.snapshot;

import io.keystay.flink.internal.assignment.Ownership;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One subtask's snapshot as it is stored: a header that lists its key groups, around the files of
 * the wrapped backend. This is a stored format, which docs/flink.md specifies.
 *
 * <p>The JobManager cannot store a handle class of ours, and it cuts most of its own down to a
 * subtask's stock range. An {@link IncrementalRemoteKeyedStateHandle} is the exception: it goes
 * whole to every subtask whose range it touches. So every snapshot travels as one, those of the
 * heap too. The header takes the place of RocksDB's metadata, which makes stock Flink fail on such
 * a snapshot where it would otherwise clip it and lose state in silence.
 */
public final class Envelope {
  private static final Logger LOG = LoggerFactory.getLogger(Envelope.class);
  private static final int MAGIC = 0x4B535459; // "KSTY"
  private static final int VERSION = 1;
  private static final String MAIN_FILE = "keystay-main";

  /** What the wrapped backend wrote. */
  public enum Contents {
    NOTHING('N'),
    HEAP('H'),
    ROCKSDB('R');

    private final char code;

    Contents(char code) {
      this.code = code;
    }

    private static Contents of(int code) throws IOException {
      for (Contents contents : values()) {
        if (contents.code == code) {
          return contents;
        }
      }
      throw new IOException("A Keystay snapshot's header is damaged: unknown contents " + code);
    }
  }

  private final IncrementalRemoteKeyedStateHandle carrier;
  private final Contents contents;
  private final Ownership writer;
  private final String copyFingerprint;
  private final long[] offsets;

  private Envelope(IncrementalRemoteKeyedStateHandle carrier, byte[] header) throws IOException {
    this.carrier = carrier;
    var in = new DataInputDeserializer(header, Integer.BYTES, header.length - Integer.BYTES);
    int version = in.readUnsignedShort();
    if (version != VERSION) {
      throw new IOException(
          "This snapshot has Keystay's format %d, and this release reads format %d. Restore it with"
                  .formatted(version, VERSION)
              + " the release that wrote it, or a later one.");
    }
    contents = Contents.of(in.readByte());
    int keyGroups = in.readInt();
    int parallelism = in.readInt();
    int subtask = in.readInt();
    copyFingerprint = in.readUTF();
    int count = in.readInt();
    BitSet groups = new BitSet();
    offsets = new long[contents == Contents.HEAP ? count : 0];
    for (int i = 0; i < count; i++) {
      groups.set(in.readUnsignedShort());
      if (contents == Contents.HEAP) {
        offsets[i] = in.readLong();
      }
    }
    writer = new Ownership(keyGroups, parallelism, subtask, groups);
  }

  /** Returns the backend's result with the JobManager's handle in an envelope. */
  static SnapshotResult<KeyedStateHandle> seal(
      SnapshotResult<KeyedStateHandle> result, long checkpointId, Ownership writer)
      throws IOException {
    KeyedStateHandle handle = result.getJobManagerOwnedSnapshot();
    KeyedStateHandle copy = result.getTaskLocalSnapshot();
    List<HandleAndLocalPath> shared = new ArrayList<>();
    List<HandleAndLocalPath> exclusive = new ArrayList<>();
    Contents contents = Contents.NOTHING;
    if (handle instanceof IncrementalRemoteKeyedStateHandle database) {
      contents = Contents.ROCKSDB;
      shared.addAll(database.getSharedState());
      exclusive.add(HandleAndLocalPath.of(database.getMetaDataStateHandle(), MAIN_FILE));
      exclusive.addAll(database.getPrivateState());
    } else if (handle != null) {
      contents = Contents.HEAP;
      StreamStateHandle file = ((KeyGroupsStateHandle) handle).getDelegateStateHandle();
      exclusive.add(HandleAndLocalPath.of(file, MAIN_FILE));
    }

    var header = new DataOutputSerializer(256);
    header.writeInt(MAGIC);
    header.writeShort(VERSION);
    header.writeByte(contents.code);
    header.writeInt(writer.keyGroups());
    header.writeInt(writer.parallelism());
    header.writeInt(writer.subtask());
    header.writeUTF(copy == null ? "" : Fingerprint.of(copy).orElse(""));
    header.writeInt(writer.groups().cardinality());
    for (int group : writer.groups().stream().toArray()) {
      header.writeShort(group);
      if (handle instanceof KeyGroupsStateHandle heap) {
        header.writeLong(heap.getOffsetForKeyGroup(group));
      }
    }

    UUID id = UUID.randomUUID();
    // The range touches every subtask's. It overshoots by a different amount for each writer,
    // because local recovery indexes handles by their range.
    KeyGroupRange range = KeyGroupRange.of(0, writer.keyGroups() + writer.subtask());
    KeyedStateHandle envelope =
        new IncrementalRemoteKeyedStateHandle(
            id,
            range,
            checkpointId,
            shared,
            exclusive,
            new ByteStreamStateHandle("keystay-" + id, header.getCopyOfBuffer()),
            header.length() + (handle == null ? 0 : handle.getCheckpointedSize()));
    return copy == null
        ? SnapshotResult.of(envelope)
        : SnapshotResult.withLocalState(envelope, copy);
  }

  public static boolean isEnvelope(KeyedStateHandle handle) {
    return headerOf(handle).isPresent();
  }

  public static Envelope open(KeyedStateHandle handle) throws IOException {
    return new Envelope((IncrementalRemoteKeyedStateHandle) handle, headerOf(handle).orElseThrow());
  }

  private static Optional<byte[]> headerOf(KeyedStateHandle handle) {
    return handle instanceof IncrementalRemoteKeyedStateHandle carrier
        ? carrier
            .getMetaDataStateHandle()
            .asBytesIfInMemory()
            .filter(
                bytes -> bytes.length > Integer.BYTES && ByteBuffer.wrap(bytes).getInt() == MAGIC)
        : Optional.empty();
  }

  public Contents contents() {
    return contents;
  }

  /** Returns the subtask that wrote this, and the groups that it owned. */
  public Ownership writer() {
    return writer;
  }

  /** Returns whether the handle is the local copy that was written with this, and is unchanged. */
  public boolean isCopy(KeyedStateHandle local) {
    boolean same = Fingerprint.of(local).filter(copyFingerprint::equals).isPresent();
    if (!same) {
      LOG.warn("Ignoring the local copy {}, which does not match the checkpoint", local);
    }
    return same;
  }

  /** Returns the wrapped backend's handle, or null if it had no state yet. */
  public @Nullable KeyedStateHandle unwrap() {
    if (contents == Contents.NOTHING) {
      return null;
    }
    KeyGroupRange all = KeyGroupRange.of(0, writer.keyGroups() - 1);
    List<HandleAndLocalPath> files = carrier.getPrivateState();
    StreamStateHandle main = files.get(0).getHandle();
    if (contents == Contents.ROCKSDB) {
      return new IncrementalRemoteKeyedStateHandle(
          carrier.getBackendIdentifier(),
          all,
          carrier.getCheckpointId(),
          carrier.getSharedState(),
          files.subList(1, files.size()),
          main);
    }
    var byGroup = new KeyGroupRangeOffsets(all);
    int[] groups = writer.groups().stream().toArray();
    for (int i = 0; i < groups.length; i++) {
      byGroup.setKeyGroupOffset(groups[i], offsets[i]);
    }
    return new KeyGroupsStateHandle(byGroup, main);
  }
}
