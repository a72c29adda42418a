package io.keystay.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** Streams of keys, one entry a record. The seed picks both the order and the keys' names. */
public final class KeyStreams {
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  private KeyStreams() {}

  /** Returns records whose keys are all equally likely. */
  public static List<String> uniform(int keys, int records, long seed) {
    return zipf(0, keys, records, seed);
  }

  /** Returns records in which the key of rank r has a share proportional to 1 / r^exponent. */
  public static List<String> zipf(double exponent, int keys, int records, long seed) {
    return draw(exponent, keys, records, seed, record -> 0);
  }

  /**
   * Returns Zipf records whose popular keys are replaced by others every {@code period} records.
   */
  public static List<String> drifting(
      double exponent, int keys, int records, int period, long seed) {
    return draw(exponent, keys, records, seed, record -> record / period * 101);
  }

  /** Reads a key a line from a UTF-8 file, which is gzipped if its name ends in {@code .gz}. */
  public static List<String> read(Path file) {
    return read(file, keys -> keys);
  }

  /** Reads only as much of a file as the selection needs. Empty lines are not keys. */
  public static List<String> read(Path file, UnaryOperator<Stream<String>> selection) {
    try (InputStream raw = Files.newInputStream(file);
        InputStream in = file.toString().endsWith(".gz") ? new GZIPInputStream(raw) : raw;
        var reader = new BufferedReader(new InputStreamReader(in, UTF_8.newDecoder()))) {
      Stream<String> lines =
          reader.lines().map(line -> line.startsWith(BYTE_ORDER_MARK) ? line.substring(1) : line);
      return selection.apply(lines.filter(line -> !line.isEmpty())).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<String> draw(
      double exponent, int keys, int records, long seed, IntUnaryOperator rankShift) {
    double[] cumulative = new double[keys];
    Arrays.setAll(cumulative, rank -> Math.pow(rank + 1, -exponent));
    for (int rank = 1; rank < keys; rank++) {
      cumulative[rank] += cumulative[rank - 1];
    }
    String[] names = new String[keys];
    Arrays.setAll(names, rank -> "user-" + seed + "-" + rank);
    var random = new Random(seed);
    return IntStream.range(0, records)
        .mapToObj(
            record -> {
              int found =
                  Arrays.binarySearch(cumulative, random.nextDouble() * cumulative[keys - 1]);
              int rank = found < 0 ? ~found : found;
              return names[(rank + rankShift.applyAsInt(record)) % keys];
            })
        .toList();
  }
}
