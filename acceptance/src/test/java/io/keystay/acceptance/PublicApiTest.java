package io.keystay.acceptance;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaMember;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is public is documented, and what a release documented stays. */
class PublicApiTest {
  private static final List<JavaClass> TYPES = PublicApi.types(Product.CLASSES);

  /** These pages name classes for those who work on Keystay, not for those who use it. */
  private static final Set<String> NOT_FOR_USERS =
      Set.of("architecture.md", "benchmarks.md", "CHANGELOG.md");

  /** The changelog gives the upgrade step for each of these. */
  private static final Pattern WITHDRAWN =
      Pattern.compile("io\\.keystay\\.kafka\\.streams\\.StickyStateAssignor (assign|is)\\b");

  @Test
  void publicTypes_everyOne_isNamedInTheManualOrReachableFromOneThatIs() throws IOException {
    Set<String> words = new HashSet<>();
    for (Path page : ManualTest.pages()) {
      if (!NOT_FOR_USERS.contains(page.getFileName().toString())) {
        Pattern.compile("(?s)```.*?```|`[^`]+`")
            .matcher(Files.readString(page))
            .results()
            .forEach(code -> words.addAll(List.of(code.group().split("\\W+"))));
      }
    }
    Queue<JavaClass> reached =
        TYPES.stream()
            .filter(type -> words.contains(type.getSimpleName()))
            .collect(toCollection(ArrayDeque::new));

    Set<JavaClass> undocumented = new HashSet<>(TYPES);
    while (!reached.isEmpty()) {
      JavaClass type = reached.remove();
      if (undocumented.remove(type)) {
        PublicApi.mentionedBy(type).forEach(reached::add);
      }
    }

    assertThat(undocumented).map(JavaClass::getName).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = "0.1.0")
  void signatures_ofAnEarlierRelease_areAllStillThere(String release) throws IOException {
    Set<String> present =
        TYPES.stream().flatMap(type -> PublicApi.signatures(type, members(type))).collect(toSet());

    List<String> released =
        Files.readAllLines(Path.of("src/test/resources/api", release + ".txt")).stream()
            .filter(line -> !line.startsWith("#") && !WITHDRAWN.matcher(line).lookingAt())
            .toList();

    assertThat(released).isNotEmpty().filteredOn(line -> !present.contains(line)).isEmpty();
  }

  /** A caller is as well served by a member that the type now inherits. */
  private static Stream<JavaMember> members(JavaClass type) {
    return Stream.of(type.getConstructors(), type.getAllMethods(), type.getAllFields())
        .flatMap(Set::stream);
  }
}
