package io.keystay.flink.internal.compat;

import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.runtime.util.EnvironmentInformation;

/** The releases of Flink whose internals this package knows. */
public final class FlinkVersion {
  private FlinkVersion() {}

  /** Throws unless the running Flink is one of them. Each entry point calls this first. */
  public static void check() {
    check(EnvironmentInformation.getVersion());
  }

  static void check(String version) {
    if (!version.matches("(1\\.20|2\\.[0-3])([.-].*)?")) {
      throw new IllegalConfigurationException(
          "Keystay relies on internals of Flink 1.20 and 2.0 to 2.3, and this is Flink %s. Run one"
              + " of those, or a release of Keystay that names this version.",
          version);
    }
  }
}
