package io.keystay.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.cli.adopt.AdoptCommand;
import io.keystay.cli.audit.AuditCommand;
import io.keystay.cli.grow.GrowCommand;
import io.keystay.cli.plan.PlanCommand;
import io.keystay.cli.status.StatusCommand;
import io.keystay.cli.support.CommandException;
import io.keystay.cli.support.Failures;
import io.keystay.kafka.Base;
import java.io.PrintWriter;
import java.util.ResourceBundle;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.TypeConversionException;

/** The entry point. It exits with 0 on success, 1 on a failure and 2 on a wrong command line. */
@Command(
    name = "keystay",
    description = "Plans, checks and carries out the growth of Kafka topics.",
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    sortOptions = false,
    versionProvider = KeystayCommand.Version.class,
    subcommands = {
      PlanCommand.class,
      AuditCommand.class,
      AdoptCommand.class,
      GrowCommand.class,
      StatusCommand.class,
      CommandLine.HelpCommand.class
    })
public final class KeystayCommand {
  private KeystayCommand() {}

  public static void main(String[] args) {
    System.exit(
        run(
            new PrintWriter(System.out, true, UTF_8),
            new PrintWriter(System.err, true, UTF_8),
            args));
  }

  /** Runs one command line and returns its exit code. */
  public static int run(PrintWriter out, PrintWriter err, String... args) {
    CommandLine commandLine =
        new CommandLine(new KeystayCommand())
            .registerConverter(Base.class, KeystayCommand::parseBase)
            .setExpandAtFiles(false)
            .setOut(out)
            .setErr(err)
            .setParameterExceptionHandler(Failures::reportUsage)
            .setExecutionExceptionHandler((e, command, parsed) -> Failures.report(e, err));
    try {
      if (args.length == 0) {
        commandLine.usage(err);
        return ExitCode.USAGE;
      }
      int exitCode = commandLine.execute(args);
      return exitCode == ExitCode.OK && out.checkError()
          ? Failures.report(new CommandException("Cannot write to standard output."), err)
          : exitCode;
    } catch (OutOfMemoryError e) {
      return Failures.report(e, err);
    } finally {
      out.flush();
      err.flush();
    }
  }

  private static Base parseBase(String text) {
    try {
      return Base.parse(text);
    } catch (RuntimeException e) {
      throw new TypeConversionException("'" + text + "' is neither a partition count nor 'new'");
    }
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {ResourceBundle.getBundle("io.keystay.cli.build").getString("version")};
    }
  }
}
