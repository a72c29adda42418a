/** The parts that the commands' reports share. */
@NullMarked
package io.keystay.cli.report;

import org.jspecify.annotations.NullMarked;
