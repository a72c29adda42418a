/** Spring Boot's auto-configuration of Keystay, for Boot 3.5 and 4.x. */
@NullMarked
package io.keystay.spring;

import org.jspecify.annotations.NullMarked;
