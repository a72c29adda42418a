/** Works out what a growth does to some keys, in memory that does not grow with them. */
@NullMarked
package io.keystay.cli.plan.engine;

import org.jspecify.annotations.NullMarked;
