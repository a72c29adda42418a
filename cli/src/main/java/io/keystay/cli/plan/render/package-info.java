/** A plan as text, as JSON and as a page. */
@NullMarked
package io.keystay.cli.plan.render;

import org.jspecify.annotations.NullMarked;
