package io.keystay.benchmarks.harness;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;

/** Horizontal bars from zero, as SVG that reads on light and dark pages. */
final class BarChart {
  private static final int ROW = 26;
  private static final int TOP = 44;
  private static final int LABELS = 270;
  private static final int LONGEST_BAR = 380;

  private BarChart() {}

  static String svg(String title, Map<String, Double> values) {
    var svg = new StringBuilder();
    svg.append(
        """
        <svg xmlns="http://www.w3.org/2000/svg" width="730" height="%d" font-family="sans-serif" font-size="13">
        <rect width="100%%" height="100%%" rx="6" fill="#fff"/>
        <text x="14" y="26" font-size="15" font-weight="bold">%s</text>
        """
            .formatted(TOP + ROW * values.size() + 8, escape(title)));
    double largest = Collections.max(values.values());
    int y = TOP;
    for (var bar : values.entrySet()) {
      long length = Math.round(LONGEST_BAR * bar.getValue() / largest);
      svg.append(
          String.format(
              Locale.ROOT,
              """
              <g transform="translate(%d,%d)"><text x="-8" y="14" text-anchor="end">%s</text>\
              <rect width="%d" height="19" fill="%s"/><text x="%d" y="14">%s</text></g>
              """,
              LABELS,
              y,
              escape(bar.getKey()),
              length,
              bar.getKey().contains("Keystay") ? "#0b7a75" : "#b4bac2",
              length + 6,
              Report.decimals(bar.getValue(), bar.getValue() < 100 ? 1 : 0)));
      y += ROW;
    }
    return svg.append("</svg>\n").toString();
  }

  private static String escape(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;");
  }
}
