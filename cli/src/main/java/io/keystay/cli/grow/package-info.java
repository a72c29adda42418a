/** The command that grows a live topic or a stopped Kafka Streams application. */
@NullMarked
package io.keystay.cli.grow;

import org.jspecify.annotations.NullMarked;
