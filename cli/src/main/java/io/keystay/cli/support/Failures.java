package io.keystay.cli.support;

import static java.util.Objects.requireNonNullElse;

import io.keystay.kafka.growth.GrowthRefusedException;
import io.keystay.kafka.internal.text.Printable;
import java.io.EOFException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;

/** Turns every failure into one line on standard error. */
public final class Failures {
  private Failures() {}

  /** Returns the failure of an action on a file, such as "read keys.txt", in the user's terms. */
  public static CommandException cannot(String action, IOException cause) {
    return new CommandException("Cannot " + action + ": " + reason(cause) + ".");
  }

  public static int reportUsage(ParameterException e, String[] args) {
    String command = e.getCommandLine().getCommandSpec().qualifiedName();
    String problem = message(e).replaceFirst("^Error: ", "").replaceFirst("\\.$", "");
    print(e.getCommandLine().getErr(), problem + ". See '" + command + " --help'.");
    return ExitCode.USAGE;
  }

  public static int report(Throwable failure, PrintWriter err) {
    print(err, describe(failure));
    return ExitCode.SOFTWARE;
  }

  private static String describe(Throwable failure) {
    boolean wrapper =
        failure instanceof ExecutionException
            || failure instanceof CompletionException
            || failure instanceof UncheckedIOException;
    if (wrapper && failure.getCause() != null) {
      return describe(failure.getCause());
    }
    if (failure instanceof GrowthRefusedException refusal && !refusal.options().isEmpty()) {
      return message(refusal) + " See " + String.join(" and ", Flags.of(refusal.options())) + ".";
    }
    return failure instanceof OutOfMemoryError
        ? "Out of memory. Give Java a larger heap, as in 'java -Xmx1g -jar keystay.jar'."
        : message(failure);
  }

  private static String reason(IOException e) {
    if (e instanceof NoSuchFileException) {
      return "no such file or directory";
    }
    if (e instanceof EOFException) {
      return "it ends early, as if cut off";
    }
    if (e instanceof AccessDeniedException) {
      return "permission denied";
    }
    return e instanceof FileSystemException f && f.getReason() != null ? f.getReason() : message(e);
  }

  private static String message(Throwable e) {
    return requireNonNullElse(e.getMessage(), e.getClass().getSimpleName());
  }

  /** Prints a message as one line, in which users' text stays text. */
  public static void print(PrintWriter err, String message) {
    err.println("keystay: " + Printable.text(message.strip().replaceAll("\\s*\n\\s*", " ")));
  }
}
