package io.keystay.cli.keys;

import static com.fasterxml.jackson.core.json.JsonReadFeature.ALLOW_JAVA_COMMENTS;
import static com.fasterxml.jackson.core.json.JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS;
import static com.fasterxml.jackson.core.json.JsonReadFeature.ALLOW_TRAILING_COMMA;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import io.keystay.cli.support.CommandException;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads the keys in one field of JSON values, a token at a time. Each array on the way to the field
 * stands for its elements, so JSON lines, an array and an export that wraps one are all alike.
 */
final class JsonKeys {
  private static final String ITSELF = ".";
  private static final int NAMES_SHOWN = 12;

  /** Strict only where a key could be in doubt. Python writes NaN, and people write the rest. */
  private static final JsonFactory FORMAT =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(ALLOW_NON_NUMERIC_NUMBERS, ALLOW_TRAILING_COMMA, ALLOW_JAVA_COMMENTS)
          .build();

  private final Input input;
  private final Records records;
  private final @Nullable String weight;
  private final JsonParser json;
  private final Set<String> otherFields = new LinkedHashSet<>();
  private boolean found;

  /** The weight, if there is one, is a field of the object that has the key. */
  JsonKeys(Input input, Records records, @Nullable String weight) throws IOException {
    this.input = input;
    this.records = records;
    this.weight = weight;
    this.json = FORMAT.createParser(input.stream());
  }

  /** Reads the field at a path of names with dots between them. */
  void read(String path) throws IOException {
    try {
      while (json.nextToken() != null) {
        readValue(path);
      }
    } catch (JsonProcessingException e) {
      throw input.refusal(line(), "is not JSON: " + e.getOriginalMessage());
    }
    if (!found) {
      throw new CommandException(
          ("There is no field '%s' in %s, which has %s. Write a nested field as outer.inner, and"
                  + " a plain list of keys as '.'.")
              .formatted(path, input.name(), otherFields));
    }
  }

  private void readValue(String path) throws IOException {
    if (json.isExpectedStartArrayToken()) {
      while (json.nextToken() != JsonToken.END_ARRAY) {
        readValue(path);
      }
    } else if (path.equals(ITSELF)) {
      add(key(), null);
    } else if (json.isExpectedStartObjectToken()) {
      readObject(path);
    } else {
      records.addKeyless(line(), "1");
    }
  }

  private void readObject(String path) throws IOException {
    byte[] key = null;
    String count = null;
    boolean isRecord = true;
    for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
      json.nextToken();
      if (name.equals(path)) {
        key = key();
      } else if (path.startsWith(name + ".")) {
        isRecord = false;
        readValue(path.substring(name.length() + 1));
      } else {
        count = name.equals(weight) ? json.getText() : count;
        if (otherFields.size() < NAMES_SHOWN) {
          otherFields.add(name);
        }
        json.skipChildren();
      }
    }
    if (isRecord || key != null) {
      add(key, count);
    }
  }

  private byte @Nullable [] key() throws IOException {
    found = true;
    if (json.currentToken().isStructStart()) {
      throw input.refusal(
          line(),
          "has an object or an array as its key, whose bytes in Kafka cannot be known from here."
              + " Name a field inside it, as in --field key.id, or read the topic with --topic.");
    }
    return json.hasToken(JsonToken.VALUE_NULL) ? null : json.getText().getBytes(UTF_8);
  }

  private void add(byte @Nullable [] key, @Nullable String count) {
    if (key == null) {
      records.addKeyless(line(), count == null ? "1" : count);
    } else if (weight != null && count == null) {
      throw input.refusal(line(), "has no field '" + weight + "' beside its key.");
    } else {
      records.add(line(), key, count == null ? "1" : count);
    }
  }

  private long line() {
    return json.currentLocation().getLineNr();
  }
}
