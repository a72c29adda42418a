package io.keystay.cli.plan.render;

import static io.keystay.cli.plan.render.PlanPage.markup;

import io.keystay.cli.plan.engine.Growth;
import io.keystay.cli.report.Figure;
import io.keystay.ring.SlotRing;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * The ring before and after a growth.
 *
 * <p>Even the smallest ring has arcs thinner than a pixel. So an even selection is drawn, in ring
 * order, in which moved arcs have the same share as in the whole ring.
 */
final class RingFigure {
  private static final int DRAWN_ARCS = 180;
  private static final int NAMED_PARTITIONS = 12;
  private static final int INNER = 104;
  private static final int OUTER = 140;
  private static final int MARK = 158;

  private final Growth growth;
  private final SlotRing before;
  private final SlotRing after;
  private final double movedShare;
  private final int[] arcs;

  RingFigure(Growth growth) {
    this.growth = growth;
    this.before = SlotRing.of(growth.from());
    this.after = SlotRing.of(growth.to());
    long moved = IntStream.range(0, after.arcs()).filter(this::moves).count();
    this.movedShare = (double) moved / after.arcs();
    int marked = (int) Math.min(DRAWN_ARCS - 1, Math.round(movedShare * DRAWN_ARCS));
    marked = moved == 0 ? 0 : Math.max(1, marked);
    this.arcs =
        IntStream.concat(pick(marked, this::moves), pick(DRAWN_ARCS - marked, arc -> !moves(arc)))
            .sorted()
            .toArray();
  }

  String html() {
    return markup(
        """
        <p>A key hashes to one of %s, and each arc belongs to a partition. %s The picture shows \
        %d of the arcs, in order.</p>
        <div class="rings">%s%s</div>
        <ul class="legend">%s</ul>
        """,
        Figure.count(after.arcs(), "arc"),
        movedShare == 0
            ? "No partition is added, so no arc moves."
            : "The growth hands "
                + Figure.exact(movedShare).percent()
                + " of them to new partitions, and no other arc moves.",
        arcs.length,
        ring(before, "Before", false),
        ring(after, "After", true),
        legend());
  }

  private boolean moves(int arc) {
    return after.ownerOf(arc) >= growth.from();
  }

  /** Returns so many of the arcs of one kind, evenly spaced among them. */
  private IntStream pick(int count, IntPredicate kind) {
    int[] all = IntStream.range(0, after.arcs()).filter(kind).toArray();
    return IntStream.range(0, count).map(i -> all[(int) ((i + 0.5) * all.length / count)]);
  }

  private String ring(SlotRing ring, String title, boolean grown) {
    var shapes = new StringBuilder();
    int arcsInOne = after.arcs() / ring.arcs(); // Arcs split in half as a ring grows.
    for (int i = 0; i < arcs.length; i++) {
      int owner = ring.ownerOf(arcs[i] / arcsInOne);
      boolean moves = moves(arcs[i]);
      shapes.append(sector(i, INNER, moves && grown ? MARK : OUTER, colour(owner), name(owner)));
      if (moves && !grown) {
        String destination = "Moves to partition " + after.ownerOf(arcs[i]);
        shapes.append(sector(i, OUTER + 4, MARK, "var(--moved)", destination));
      }
    }
    String count = Figure.count(ring.slots(), "partition");
    return markup(
        """
        <svg viewBox="-162 -162 324 324" role="img" aria-label="%s: the ring with %s">%s
        <text y="-4" class="large">%1$s</text><text y="20">%2$s</text></svg>
        """,
        title, count, shapes);
  }

  private String sector(int index, int inner, int outer, String colour, String title) {
    double halfWidth = 0.44 * 2 * Math.PI / arcs.length;
    return markup(
        "<path d=\"M%.1f -%dH%.1fL%.1f -%dH%.1fZ\" transform=\"rotate(%.1f)\" fill=\"%s\">"
            + "<title>%s</title></path>",
        -halfWidth * inner,
        inner,
        halfWidth * inner,
        halfWidth * outer,
        outer,
        -halfWidth * outer,
        360.0 * index / arcs.length,
        colour,
        title);
  }

  private String legend() {
    int first = growth.base().partitions();
    int last = growth.from() - 1;
    var items = new StringBuilder();
    if (first > 0) {
      items.append(item(colour(0), name(0)));
    }
    if (last - first < NAMED_PARTITIONS) {
      IntStream.rangeClosed(first, last).forEach(p -> items.append(item(colour(p), name(p))));
    } else {
      String shades = "linear-gradient(90deg,%s,%s,%s)";
      items.append(
          item(
              markup(shades, colour(first), colour((first + last) / 2), colour(last)),
              range(first, last)));
    }
    if (movedShare > 0) {
      items.append(item("var(--moved)", range(growth.from(), growth.to() - 1) + ": moved arcs"));
    }
    return items.toString();
  }

  private String name(int owner) {
    int base = growth.base().partitions();
    return owner < base ? range(0, base - 1) + ", by Kafka's default" : range(owner, owner);
  }

  /** Cool colours for the partitions there were, which leaves the warm one to what moves. */
  private String colour(int owner) {
    int base = growth.base().partitions();
    if (owner >= growth.from()) {
      return "var(--moved)";
    }
    if (owner < base) {
      return "var(--adopted)";
    }
    double position = (owner - base + 0.5) / (growth.from() - base);
    return markup("hsl(%.0f 45%% %d%%)", 150 + 130 * position, owner % 2 == 0 ? 50 : 68);
  }

  private static String range(int first, int last) {
    return first == last ? "Partition " + first : "Partitions " + first + "–" + last;
  }

  private static String item(String background, String text) {
    return markup("<li><i style=\"background:%s\"></i>%s</li>", background, text);
  }
}
