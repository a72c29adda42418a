package io.keystay.ring;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;

/** Lays two circles over each other, to find the arcs on whose holders they disagree. */
final class Moves {
  /**
   * One of the two rings.
   *
   * @param namesAt the names of a position's holders, by which the rings are compared
   * @param holder what a move reports for those names
   */
  record Side<K, T>(NodeCircle circle, IntFunction<K> namesAt, Function<K, T> holder) {}

  private Moves() {}

  /** Returns the arcs in clockwise order, each as long as it can be. */
  static <K, T> List<Move<T>> between(Side<K, T> old, Side<K, T> next) {
    List<Move<K>> moves = new ArrayList<>();
    var before = new Cursor<>(old);
    var after = new Cursor<>(next);
    for (long first = 0; first < NodeCircle.POINTS; ) {
      before.advanceTo(first);
      after.advanceTo(first);
      long last = Math.min(before.end, after.end);
      if (!before.names.equals(after.names)) {
        append(moves, new Move<>(first, last, before.names, after.names));
      }
      first = last + 1;
    }
    return moves.stream()
        .map(
            move ->
                new Move<>(
                    move.first(),
                    move.last(),
                    old.holder().apply(move.from()),
                    next.holder().apply(move.to())))
        .toList();
  }

  private static <K> void append(List<Move<K>> moves, Move<K> move) {
    if (!moves.isEmpty()) {
      Move<K> previous = moves.get(moves.size() - 1);
      if (previous.last() + 1 == move.first()
          && previous.from().equals(move.from())
          && previous.to().equals(move.to())) {
        moves.set(
            moves.size() - 1, new Move<>(previous.first(), move.last(), move.from(), move.to()));
        return;
      }
    }
    moves.add(move);
  }

  /** The arc of one ring that the comparison has reached. */
  private static final class Cursor<K> {
    private final Side<K, ?> side;
    private int position;
    long end;
    K names;

    Cursor(Side<K, ?> side) {
      this.side = side;
      end = side.circle().endAt(0);
      names = side.namesAt().apply(0);
    }

    void advanceTo(long point) {
      while (end < point) {
        int owner = side.circle().ownerAt(position++);
        end = side.circle().endAt(position);
        // A walk from the next arc of the same owner meets the owners in the same order.
        if (side.circle().ownerAt(position) != owner) {
          names = side.namesAt().apply(position);
        }
      }
    }
  }
}
