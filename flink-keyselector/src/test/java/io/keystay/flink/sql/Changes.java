package io.keystay.flink.sql;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** Keeps a query's changelog in its checkpoints, and hands it to the test at the end of input. */
final class Changes extends AbstractStreamOperator<Void>
    implements OneInputStreamOperator<Row, Void> {
  private static final long serialVersionUID = 1L;
  private static final Map<String, Integer> ROWS = new ConcurrentHashMap<>();

  private final String query;
  private transient ListState<Tuple2<String, Integer>> changes;

  Changes(String query) {
    this.query = query;
  }

  /** Returns how often each row is in the results of the job that has just ended. */
  static Map<String, Integer> take() {
    Map<String, Integer> rows = new TreeMap<>(ROWS);
    ROWS.clear();
    rows.values().removeIf(count -> count == 0);
    return rows;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    TypeInformation<Tuple2<String, Integer>> type = Types.TUPLE(Types.STRING, Types.INT);
    changes =
        context.getOperatorStateStore().getListState(new ListStateDescriptor<>("changes", type));
  }

  @Override
  public void processElement(StreamRecord<Row> record) throws Exception {
    Row row = Row.copy(record.getValue());
    int sign = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER ? 1 : -1;
    row.setKind(RowKind.INSERT);
    changes.add(Tuple2.of(query + " " + row, sign));
  }

  @Override
  public void finish() throws Exception {
    changes.get().forEach(change -> ROWS.merge(change.f0, change.f1, Integer::sum));
  }
}
