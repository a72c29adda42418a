package io.keystay.benchmarks.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The benchmarks page, in which each comparison owns the text between two comments. */
final class Page {
  private Page() {}

  /** Replaces a comparison's section and charts, or adds them at the end. */
  static void update(Path page, String name, Report report) throws IOException {
    String opening = "<!-- " + name + " -->\n";
    String closing = "<!-- /" + name + " -->\n";
    String text = Files.readString(page);
    if (!text.contains(opening)) {
      text += "\n" + opening + closing;
    }
    String before = text.substring(0, text.indexOf(opening) + opening.length());
    Files.writeString(
        page, before + report.markdown() + "\n" + text.substring(text.indexOf(closing)));

    for (var picture : report.pictures().entrySet()) {
      Path file = page.resolveSibling(picture.getKey());
      Files.createDirectories(file.getParent());
      Files.writeString(file, picture.getValue());
    }
  }
}
