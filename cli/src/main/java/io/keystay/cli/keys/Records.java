package io.keystay.cli.keys;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Passes a file's records on, and keeps notes on whatever could have been read in another way. */
final class Records {
  /** 1,000 and 1.000 are left out, as each is a thousand in some countries and one in others. */
  private static final Pattern COUNT =
      Pattern.compile("\\d{1,12}(\\.00?)?|\\d(\\.\\d+)?[eE]\\+?(0?\\d|1[01])");

  private final Input input;
  private final KeySink sink;
  private final List<String> nullLiterals;
  private final List<String> notes = new ArrayList<>();
  private final Map<String, Long> counts = new LinkedHashMap<>();
  private long rows;
  private long total;
  private long last;

  Records(Input input, KeySink sink, List<String> nullLiterals) {
    this.input = input;
    this.sink = sink;
    this.nullLiterals = nullLiterals;
  }

  /** Adds a key as a text file has it, where an empty cell or a word stands for no key. */
  void addCell(long line, String cell, String weight) {
    if (cell.isEmpty()) {
      addKeyless(line, weight);
    } else if (nullLiterals.contains(cell)) {
      count(
          "'%s' was read as no key. If it is a key, give --null-literal ''. Rows that have it"
              .formatted(cell));
      sink.add(null, parse(line, weight));
    } else {
      add(line, input.text(line, cell), weight);
    }
  }

  void addKeyless(long line, String weight) {
    count("Rows whose key is empty, null or missing count as records without a key");
    sink.add(null, parse(line, weight));
  }

  void add(long line, byte[] key, String weight) {
    if (key.length > 0 && (key[0] == ' ' || key[key.length - 1] == ' ')) {
      count("Keys are not trimmed. Rows whose key starts or ends with a space");
    }
    sink.add(key, parse(line, weight));
  }

  void note(String note) {
    notes.add(note);
  }

  /** Counts a row for a note that ends with the number of such rows. */
  void count(String note) {
    counts.merge(note, 1L, Long::sum);
  }

  List<String> notes() {
    List<String> all = new ArrayList<>(notes);
    counts.forEach((note, count) -> all.add(note + ": " + count + "."));
    if (rows > 2 && total == 2 * last) {
      all.add("The last row counts as much as all others. If it is their total, remove it.");
    }
    return all;
  }

  private long parse(long line, String weight) {
    if (weight.equals("1")) {
      last = 1;
    } else {
      if (!COUNT.matcher(weight.strip()).matches()) {
        throw input.refusal(
            line,
            "has the weight %s. Write it as a whole number of up to 12 digits, with no separators."
                .formatted(Input.shown(weight)));
      }
      last = Math.round(Double.parseDouble(weight));
    }
    rows++;
    total += last;
    return last;
  }
}
