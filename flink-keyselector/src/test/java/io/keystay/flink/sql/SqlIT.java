package io.keystay.flink.sql;

import static io.keystay.testkit.flink.FlinkCluster.with;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** SQL with no mention of Keystay keeps its state in place, and gives stock Flink's results. */
class SqlIT {
  private static final int ROUNDS = 8;
  private static final Map<String, String> QUERIES =
      new TreeMap<>(
          Map.of(
              "group",
              "SELECT bidder, SUM(price / 1000), COUNT(DISTINCT item) FROM bids GROUP BY bidder",
              "global",
              "SELECT COUNT(*), MAX(price) FROM bids",
              "window",
              """
              SELECT item, window_start, MAX(price)
              FROM TABLE(HOP(TABLE bids, DESCRIPTOR(t), INTERVAL '1' SECOND, INTERVAL '3' SECOND))
              GROUP BY item, window_start, window_end
              """,
              "over",
              """
              SELECT price, MIN(price) OVER (
                PARTITION BY item ORDER BY t ROWS BETWEEN 3 PRECEDING AND CURRENT ROW)
              FROM bids
              """,
              "regular-join",
              "SELECT a.price, b.price FROM bids a JOIN bids b"
                  + " ON a.item = b.item AND a.bidder < b.bidder - 25",
              "interval-join",
              """
              SELECT a.price, b.price FROM bids a JOIN bids b ON a.item = b.item
              AND b.t BETWEEN a.t - INTERVAL '2' SECOND AND a.t - INTERVAL '1' SECOND
              """,
              "temporal-join",
              """
              SELECT bids.price, latest.price
              FROM bids JOIN latest FOR SYSTEM_TIME AS OF bids.t ON bids.item = latest.item
              """,
              "top-n",
              """
              SELECT item, price FROM (
                SELECT *, ROW_NUMBER() OVER (PARTITION BY item ORDER BY price DESC) n FROM bids)
              WHERE n <= 2
              """,
              "deduplication",
              "SELECT item, price FROM latest"));
  private static final String LATEST =
      """
      CREATE TEMPORARY VIEW latest AS SELECT item, price, t FROM (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY item ORDER BY t DESC) n
        FROM bids WHERE bidder < 25)
      WHERE n = 1
      """;

  private static Map<String, Integer> stock;

  @Tag("core")
  @Test
  void queries_onTheHeap_giveStockResults() throws Exception {
    assertStockResults("hashmap", false);
  }

  @Test
  void queries_onRocksDbWithMiniBatches_giveStockResults() throws Exception {
    assertStockResults("rocksdb", true);
  }

  @Tag("soak")
  @ParameterizedTest
  @CsvSource({"hashmap, true", "rocksdb, false"})
  void queries_otherCombinations_giveStockResults(String backend, boolean miniBatch)
      throws Exception {
    assertStockResults(backend, miniBatch);
  }

  private static void assertStockResults(String backend, boolean miniBatch) throws Exception {
    try (var cluster = FlinkCluster.start(3, "taskmanager.memory.managed.size=256m")) {
      if (stock == null) {
        stock = finish(submit(cluster));
        assertThat(stock.keySet().stream().map(row -> row.split(" ", 2)[0]).distinct())
            .containsExactlyElementsOf(QUERIES.keySet());
      }
      FlinkJob job =
          submit(
              cluster,
              "state.backend.type=io.keystay.flink.KeystayBackendFactory",
              "keystay.state.backend=" + backend,
              "execution.checkpointing.incremental=true",
              "restart-strategy.type=fixed-delay",
              "restart-strategy.fixed-delay.attempts=100",
              "restart-strategy.fixed-delay.delay=0s",
              "table.exec.mini-batch.enabled=" + miniBatch,
              "table.exec.mini-batch.allow-latency=1s",
              "table.exec.mini-batch.size=1000");

      checkpointBetweenRounds(job);
      job.rescale(3);
      assertThat(job.texts("stockReason")).isEmpty();
      assertThat(job.metrics("keyGroupsKept"))
          .hasSizeGreaterThanOrEqualTo(3 * (QUERIES.size() - 1))
          .containsOnly(0, 43);
      checkpointBetweenRounds(job);
      job.awaitRestartAfter(() -> cluster.killTaskManager(0).addTaskManagers(1));
      checkpointBetweenRounds(job);
      job.rescale(2);

      assertThat(finish(job)).isEqualTo(stock);
    }
  }

  private static FlinkJob submit(FlinkCluster cluster, String... settings) throws Exception {
    Bids.reset();
    var env =
        StreamExecutionEnvironment.getExecutionEnvironment(
            with(cluster.jobConfig("parallelism.default=2"), settings));
    var sql = StreamTableEnvironment.create(env);
    sql.createTemporaryView(
        "bids",
        new Bids().in(env, Bids.TYPE, 1),
        Schema.newBuilder()
            .columnByMetadata("t", DataTypes.TIMESTAMP_LTZ(3), "rowtime")
            .watermark("t", "SOURCE_WATERMARK()")
            .build());
    sql.executeSql(LATEST);
    QUERIES.forEach(
        (name, query) ->
            sql.toChangelogStream(sql.sqlQuery(query))
                .transform(name, Types.VOID, new Changes(name)));
    return cluster.submit(env);
  }

  /** The restart that follows must drop the second round, and take it again. */
  private static void checkpointBetweenRounds(FlinkJob job) throws Exception {
    feed(job, Bids.roundsAllowed + 1);
    job.checkpoint();
    feed(job, Bids.roundsAllowed + 1);
  }

  private static void feed(FlinkJob job, int rounds) {
    Bids.roundsAllowed = rounds;
    job.await("round " + rounds, () -> Bids.roundsSent == rounds);
  }

  private static Map<String, Integer> finish(FlinkJob job) throws Exception {
    feed(job, ROUNDS);
    Bids.ended = true;
    job.awaitEnd();
    return Changes.take();
  }
}
