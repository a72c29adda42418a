package io.keystay.acceptance;

import static com.tngtech.archunit.core.domain.JavaModifier.BRIDGE;
import static com.tngtech.archunit.core.domain.JavaModifier.PROTECTED;
import static com.tngtech.archunit.core.domain.JavaModifier.PUBLIC;
import static com.tngtech.archunit.core.domain.JavaModifier.STATIC;
import static java.util.stream.Collectors.joining;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.util.List;
import java.util.jar.JarFile;
import java.util.stream.Stream;

/** The part of the libraries that users may compile against. */
final class PublicApi {
  private PublicApi() {}

  /** Prints the signatures of the given jars, to be kept as the fixture of a release. */
  public static void main(String[] jars) throws IOException {
    for (String path : jars) {
      try (var jar = new JarFile(path)) {
        types(new ClassFileImporter().importJar(jar)).stream()
            .flatMap(type -> signatures(type, type.getMembers().stream()))
            .sorted()
            .forEach(System.out::println);
      }
    }
  }

  /** Returns the public types outside the internal packages and the command line. */
  static List<JavaClass> types(JavaClasses classes) {
    return classes.stream()
        .filter(type -> !isInternal(type) && !type.getName().startsWith("io.keystay.cli."))
        .filter(PublicApi::isPublic)
        .toList();
  }

  static boolean isInternal(JavaClass type) {
    return type.getName().matches("io\\.keystay\\..*\\binternal\\..*");
  }

  /** Returns a line for the type, for each of its supertypes and for each visible member. */
  static Stream<String> signatures(JavaClass type, Stream<JavaMember> members) {
    Stream<String> supertypes =
        Stream.concat(type.getAllRawSuperclasses().stream(), type.getAllRawInterfaces().stream())
            .filter(parent -> !isInternal(parent) && !parent.isEquivalentTo(Object.class))
            .filter(parent -> !parent.getName().startsWith("io.keystay.") || isPublic(parent))
            .map(parent -> "is " + parent.getName());
    Stream<String> visible = members.filter(PublicApi::isVisible).map(PublicApi::signature);
    String kind = type.isInterface() ? "interface" : "class";
    return Stream.concat(Stream.of(kind), Stream.concat(supertypes, visible))
        .map(line -> type.getName() + " " + line);
  }

  /** Returns the types that a user of this one meets in its signatures. */
  static Stream<JavaClass> mentionedBy(JavaClass type) {
    Stream<JavaType> parents =
        Stream.concat(type.getSuperclass().stream(), type.getInterfaces().stream());
    Stream<JavaClass> ofMembers =
        type.getMembers().stream()
            .filter(PublicApi::isVisible)
            .flatMap(member -> member.getAllInvolvedRawTypes().stream());
    Stream<JavaClass> variants = type.isSealed() ? type.getSubclasses().stream() : Stream.empty();
    return Stream.of(parents.flatMap(p -> p.getAllInvolvedRawTypes().stream()), ofMembers, variants)
        .flatMap(types -> types);
  }

  private static boolean isPublic(JavaClass type) {
    return type.getModifiers().contains(PUBLIC)
        && type.getEnclosingClass().map(PublicApi::isPublic).orElse(true);
  }

  private static boolean isVisible(JavaMember member) {
    var modifiers = member.getModifiers();
    return (modifiers.contains(PUBLIC) || modifiers.contains(PROTECTED))
        && !modifiers.contains(BRIDGE);
  }

  private static String signature(JavaMember member) {
    String prefix = member.getModifiers().contains(STATIC) ? "static " : "";
    if (member instanceof JavaCodeUnit code) {
      return prefix
          + code.getRawParameterTypes().stream()
              .map(JavaClass::getName)
              .collect(joining(",", code.getName() + "(", ") "))
          + code.getRawReturnType().getName();
    }
    return prefix + member.getName() + " " + ((JavaField) member).getRawType().getName();
  }
}
