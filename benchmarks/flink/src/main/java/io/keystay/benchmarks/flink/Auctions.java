package io.keystay.benchmarks.flink;

import java.util.Base64;
import java.util.SplittableRandom;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/** Queries in the style of the Nexmark suite, on the bids of an online auction. */
enum Auctions {
  STATISTICS(
      "bids of each auction (aggregate)",
      """
      SELECT auction, COUNT(*), COUNT(DISTINCT bidder), MAX(price), MAX(note)
      FROM bids GROUP BY auction
      """),
  TOP_BIDS(
      "top ten of each auction (ranking)",
      """
      SELECT auction, price, note FROM (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC) n FROM bids)
      WHERE n <= 10
      """),
  WITH_OPENING(
      "bids with their opening bid (join)",
      """
      SELECT b.auction, b.price, b.note, o.note
      FROM bids b JOIN (SELECT * FROM bids WHERE opening) o ON b.auction = o.auction
      """);

  private static final int BIDS_PER_AUCTION = 10;
  private static final TypeInformation<Row> BID =
      Types.ROW_NAMED(
          new String[] {"auction", "bidder", "price", "opening", "note"},
          Types.LONG,
          Types.INT,
          Types.INT,
          Types.BOOLEAN,
          Types.STRING);

  final String title;
  private final String query;

  Auctions(String title, String query) {
    this.title = title;
    this.query = query;
  }

  /** Adds the query to the job, on one bid for each number, and discards its results. */
  void addTo(DataStream<Long> numbers) {
    var sql = StreamTableEnvironment.create(numbers.getExecutionEnvironment());
    sql.createTemporaryView("bids", numbers.map(Auctions::bid, BID).setParallelism(1));
    sql.toChangelogStream(sql.sqlQuery(query)).sinkTo(new DiscardingSink<>());
  }

  private static Row bid(long number) {
    var random = new SplittableRandom(number);
    byte[] note = new byte[75];
    random.nextBytes(note);
    return Row.of(
        number / BIDS_PER_AUCTION,
        random.nextInt(100_000),
        random.nextInt(1_000_000),
        number % BIDS_PER_AUCTION == 0,
        Base64.getEncoder().encodeToString(note));
  }
}
