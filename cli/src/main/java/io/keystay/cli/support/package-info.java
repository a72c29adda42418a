/** What the commands share: the way to a cluster, kinds of option, failures and progress. */
@NullMarked
package io.keystay.cli.support;

import org.jspecify.annotations.NullMarked;
