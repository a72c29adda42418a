package io.keystay.flink.job;

import org.apache.flink.runtime.util.EnvironmentInformation;

/** The release of Flink that the tests run on, which lacks some of what later ones have. */
public final class RunningFlink {
  private RunningFlink() {}

  /** Takes a release such as 1.20 or 2.2, all of which sort as text. */
  public static boolean isAtLeast(String release) {
    return EnvironmentInformation.getVersion().compareTo(release) >= 0;
  }
}
