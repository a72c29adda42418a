package io.keystay.cli.support;

/** A failure that the user can mend. Its message names the cause and the way out. */
public final class CommandException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public CommandException(String message) {
    super(message);
  }
}
