package io.keystay.cli.report;

import java.util.List;
import java.util.Map;

/** Some sentences, and below them any lines to paste into a shell or a file of settings. */
public record Paragraph(String text, List<String> lines) {
  private static final String UP_TO_A_LINE = "(.{1,79}|\\S+)(?: |$)";

  public static Paragraph of(String text) {
    return new Paragraph(text, List.of());
  }

  public static Paragraph of(String text, Map<String, String> settings) {
    return new Paragraph(
        text, settings.entrySet().stream().map(s -> s.getKey() + "=" + s.getValue()).toList());
  }

  /** Returns it for a terminal. The sentences are broken to fit, and the lines to paste are not. */
  @Override
  public String toString() {
    return text.replaceAll(UP_TO_A_LINE, "$1\n")
        + (lines.isEmpty() ? "" : "\n" + String.join("\n", lines).indent(2));
  }
}
