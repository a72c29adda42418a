/** Reads keys from files as people save them, and changes no byte of a key. */
@NullMarked
package io.keystay.cli.keys;

import org.jspecify.annotations.NullMarked;
