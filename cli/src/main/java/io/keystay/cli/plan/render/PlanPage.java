package io.keystay.cli.plan.render;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.keystay.cli.plan.engine.Plan;
import io.keystay.cli.plan.engine.Plan.Outcome;
import io.keystay.cli.report.Paragraph;
import io.keystay.kafka.internal.text.Printable;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;

/** A plan as one page, with no script and nothing to fetch. */
public final class PlanPage {
  private static final Pattern SLOT = Pattern.compile("\\{\\{(\\w+)}}");

  private PlanPage() {}

  public static String of(Plan plan, PlanAdvice advice) throws IOException {
    Map<String, String> parts =
        Map.of(
            "title", escape(plan.growth().title()),
            "keys", escape(Printable.text(Captions.keys(plan.keys()))),
            "cards", plan.outcomes().stream().map(PlanPage::card).collect(joining()),
            "footnote", escape(Captions.footnote(plan)),
            "ring", new RingFigure(plan.growth()).html(),
            "load", new LoadFigure(plan).html(),
            "hottest", hottest(plan),
            "advice", advice.paragraphs().stream().map(PlanPage::paragraph).collect(joining()));
    // One pass, so that a key which looks like a slot is not filled in.
    return SLOT.matcher(IOUtils.resourceToString("/io/keystay/cli/plan/page.html", UTF_8))
        .replaceAll(
            slot -> Matcher.quoteReplacement(Objects.requireNonNull(parts.get(slot.group(1)))));
  }

  /** Formats markup, whose numbers must not follow the user's locale. */
  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  static String markup(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }

  private static String card(Outcome outcome) {
    return markup(
        """
        <div class="card"><h3>%s</h3>
        <p><strong>%s</strong> of keys move</p>%s
        <dl><dt>Traffic moved</dt><dd>%s</dd>
        <dt>Keys spilled</dt><dd>%s</dd>
        <dt>Fullest over mean</dt><dd>%s → %s</dd></dl></div>
        """,
        Captions.name(outcome),
        outcome.movedKeys().percent(),
        meter(outcome.movedKeys().value()),
        outcome.movedRecords().percent(),
        outcome.spilledKeys().percent(),
        outcome.before().peakOverMean().ratio(),
        outcome.after().peakOverMean().ratio());
  }

  private static String hottest(Plan plan) {
    if (plan.keys().hottest().isEmpty()) {
      String why = plan.keys().areUniform() ? "Uniform keys have none." : Captions.NO_HOT_KEY;
      return "<p>" + why + "</p>";
    }
    var html =
        new StringBuilder(
            "<table><tr><th>Key</th><th colspan=\"2\">Share of traffic</th>"
                + "<th>Keystay partition</th></tr>\n");
    double top = plan.keys().hottest().get(0).share().value();
    for (Plan.HotKey key : plan.keys().hottest()) {
      html.append(
          markup(
              "<tr><td><code><bdi>%s</bdi></code></td><td>%s</td><td>%s</td><td>%s</td></tr>\n",
              escape(Printable.key(key.bytes())),
              key.share().percent(),
              meter(key.share().value() / top),
              key.before() + (key.after() == key.before() ? "" : " → <b>" + key.after() + "</b>")));
    }
    return html + "</table>";
  }

  private static String meter(double fraction) {
    return markup("<div class=\"meter\"><i style=\"width:%.2f%%\"></i></div>", 100 * fraction);
  }

  private static String paragraph(Paragraph paragraph) {
    String lines = escape(String.join("\n", paragraph.lines()));
    return "<p>"
        + escape(paragraph.text())
        + "</p>"
        + (lines.isEmpty() ? "" : "<pre>" + lines + "</pre>");
  }

  /** Users' text only ever goes between tags, never into an attribute. */
  private static String escape(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
  }
}
