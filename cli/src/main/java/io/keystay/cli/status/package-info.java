/** {@code keystay status}: what is recorded of topics, and how their growths stand. */
@NullMarked
package io.keystay.cli.status;

import org.jspecify.annotations.NullMarked;
