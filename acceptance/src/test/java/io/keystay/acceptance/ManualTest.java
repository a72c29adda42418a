package io.keystay.acceptance;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ManualTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern JAVA_BLOCK = Pattern.compile("(?s)```java\n(.*?)```");
  private static final Pattern LOCAL_LINK = Pattern.compile("\\]\\((?!https?:)([^)]+)\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

  /** The code that the build compiles and runs: tests, and examples, each of which has one. */
  private static final String EXERCISED =
      files(ROOT, ".*(/src/test/|/examples/).*\\.java").stream()
          .map(file -> squeeze(read(file)))
          .collect(joining());

  static List<Path> pages() {
    return files(ROOT, "\\.\\./(docs/)?[^/]+\\.md");
  }

  @ParameterizedTest
  @MethodSource("pages")
  void javaBlocks_everyOne_isInATestOrAnExample(Path page) {
    assertThat(groups(JAVA_BLOCK, page).filter(block -> !EXERCISED.contains(squeeze(block))))
        .isEmpty();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void links_everyOne_leadsSomewhere(Path page) {
    assertThat(groups(LOCAL_LINK, page).filter(link -> !exists(page, link))).isEmpty();
  }

  private static boolean exists(Path page, String link) {
    String[] parts = link.split("#", 2);
    Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
    return Files.exists(target)
        && (parts.length == 1
            || groups(HEADING, target).map(ManualTest::anchor).anyMatch(parts[1]::equals));
  }

  private static String anchor(String heading) {
    return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
  }

  private static String squeeze(String code) {
    return code.replaceAll("(?m)^import .*$", "").replaceAll("\\s", "");
  }

  private static Stream<String> groups(Pattern pattern, Path page) {
    return pattern.matcher(read(page)).results().map(match -> match.group(1));
  }

  private static List<Path> files(Path folder, String pattern) {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(file -> file.toString().replace('\\', '/').matches(pattern)).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
