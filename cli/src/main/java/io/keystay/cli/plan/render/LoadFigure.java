package io.keystay.cli.plan.render;

import static io.keystay.cli.plan.render.PlanPage.markup;
import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.joining;

import io.keystay.cli.plan.engine.Plan;
import io.keystay.cli.plan.engine.Plan.Load;
import io.keystay.cli.plan.engine.Plan.Outcome;
import java.util.stream.IntStream;

/** A bar chart of the load after a growth for each placement, all on one scale. */
final class LoadFigure {
  private static final int MAX_BARS = 512;
  private static final int LABELLED_BARS = 16;
  private static final int BARS_WITH_GAPS = 128;

  private final Plan plan;
  private final int partitions;
  private final int perBar;
  private final int bars;

  /** The load at the top of a chart, over the mean. */
  private final double top;

  LoadFigure(Plan plan) {
    this.plan = plan;
    this.partitions = plan.growth().to();
    this.perBar = (partitions + MAX_BARS - 1) / MAX_BARS;
    this.bars = (partitions + perBar - 1) / perBar;
    double peak =
        plan.outcomes().stream().mapToDouble(o -> o.after().peakOverMean().value()).max().orElse(1);
    this.top = Math.max(1.25, peak);
  }

  String html() {
    return markup(
        """
        <p>After the growth, on one scale. The dashed line is the mean%s.%s</p>
        <div class="charts%s">%s</div>
        """,
        partitions > plan.growth().from() ? ", and new partitions are orange" : "",
        perBar == 1 ? "" : " Each bar is the fullest of " + perBar + " partitions.",
        bars <= LABELLED_BARS ? " few" : "",
        plan.outcomes().stream().map(this::chart).collect(joining()));
  }

  private String chart(Outcome outcome) {
    Load load = outcome.after();
    return markup(
        """
        <figure><figcaption><b>%s</b> <span>Partition %d has %s × the mean</span></figcaption>
        <svg viewBox="0 0 %d 100" preserveAspectRatio="none" role="img" \
        aria-label="Load per partition: %1$s">%s<path class="mean" d="M0 %.2fH%4$d"/></svg>
        %s</figure>
        """,
        Captions.name(outcome),
        fullest(load, 0, partitions),
        load.peakOverMean().ratio(),
        bars,
        IntStream.range(0, bars).mapToObj(bar -> bar(load, bar)).collect(joining()),
        100 - 100 / top,
        axis());
  }

  private String bar(Load load, int bar) {
    int partition = fullest(load, bar * perBar, Math.min(partitions, (bar + 1) * perBar));
    double height = 100 * load.shares()[partition] * partitions / top;
    double gap = bars <= BARS_WITH_GAPS ? 0.1 : 0;
    return markup(
        "<rect x=\"%.1f\" y=\"%.2f\" width=\"%.1f\" height=\"%.2f\"%s>"
            + "<title>Partition %d: %s of traffic</title></rect>",
        bar + gap,
        100 - height,
        1 - 2 * gap,
        height,
        partition < plan.growth().from() ? "" : " class=\"new\"",
        partition,
        load.share(partition).percent());
  }

  private String axis() {
    boolean everyBar = bars <= LABELLED_BARS;
    IntStream labels =
        everyBar
            ? IntStream.range(0, bars)
            : IntStream.rangeClosed(0, 4).map(i -> Math.round(i * (partitions - 1) / 4f));
    return labels
        .mapToObj(partition -> "<span>" + partition + "</span>")
        .collect(joining("", "<div class=\"axis\">", "</div>"));
  }

  private static int fullest(Load load, int from, int to) {
    return IntStream.range(from, to).boxed().max(comparingDouble(p -> load.shares()[p])).orElse(0);
  }
}
