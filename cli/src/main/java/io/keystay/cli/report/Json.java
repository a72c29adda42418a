package io.keystay.cli.report;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.jr.ob.JSON;
import io.keystay.kafka.internal.text.Printable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A JSON object under construction. It keeps the paths of all that are estimates. */
public final class Json {
  private final Map<String, @Nullable Object> fields = new LinkedHashMap<>();
  private final Set<String> estimates;
  private final String path;

  public Json() {
    this(new LinkedHashSet<>(), "");
  }

  private Json(Set<String> estimates, String path) {
    this.estimates = estimates;
    this.path = path;
  }

  public Json put(String name, @Nullable Object value) {
    return put(name, value, false);
  }

  public Json put(String name, Figure figure) {
    return put(name, figure.value(), figure.isEstimate());
  }

  public Json put(String name, @Nullable Object value, boolean isEstimate) {
    fields.put(name, value);
    if (isEstimate) {
      estimates.add(path + name);
    }
    return this;
  }

  /** Adds the key's text, or else its hexadecimal and a mark that tells the two apart. */
  public Json putKey(byte[] key) {
    Optional<String> text = Printable.keyAsText(key);
    put("key", text.orElseGet(() -> Printable.hex(key)));
    return text.isPresent() ? this : put("binary", true);
  }

  /** Adds an object and returns it. */
  public Json object(String name) {
    Json child = child(name);
    put(name, child.fields);
    return child;
  }

  /** Adds a list with an object for each item. */
  public <T> Json objects(String name, List<T> items, BiConsumer<Json, T> fill) {
    List<Object> list = new ArrayList<>();
    for (T item : items) {
      Json child = child(name);
      fill.accept(child, item);
      list.add(child.fields);
    }
    return put(name, list);
  }

  /** Adds the paths of all the estimates so far. */
  public Json putEstimates() {
    return put("estimates", estimates);
  }

  /** Returns the text, in ASCII so that no character of a key can act on a terminal. */
  public String finish() {
    var ascii = JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
    try {
      return JSON.builder(ascii)
              .enable(JSON.Feature.PRETTY_PRINT_OUTPUT, JSON.Feature.WRITE_NULL_PROPERTIES)
              .build()
              .asString(fields)
          + "\n";
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Json child(String name) {
    return new Json(estimates, path + name + ".");
  }
}
