package io.keystay.cli.keys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.keystay.cli.support.CommandException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

class KeyFileTest {
  private static final String HEADER = "time,user_id,amount\n";
  private static final String ROWS = "1,007,5\n2,7,6\n3,Zoë ,7\n4,user_id,8\n";
  private static final String CLEAN = HEADER + ROWS;
  private static final int MIB = 1 << 20;

  @TempDir Path folder;
  private List<String> notes;

  static Stream<Arguments> savedForms() throws IOException {
    return Stream.of(
        form("clean", CLEAN),
        form("semicolons", CLEAN.replace(',', ';')),
        form("semicolons and decimal commas", CLEAN.replace(',', ';').replace("\n", ",5\n")),
        form("tabs", CLEAN.replace(',', '\t')),
        form("bars", CLEAN.replace(',', '|')),
        form("a space after each comma", CLEAN.replace(",", ", ")),
        form("CRLF", CLEAN.replace("\n", "\r\n")),
        form("CR", CLEAN.replace('\n', '\r')),
        form("no last line break", CLEAN.strip()),
        form("byte-order mark", "\ufeffuser_id\n007\n7\nZoë \nuser_id\n"),
        form("blank rows", "\n" + CLEAN.replace("\n", "\n\n,,\n  \n")),
        form("quotes", CLEAN.replaceAll("[^,\n]+", "\"$0\"")),
        form("title", "Orders; 12\" wide, \"all\n\n" + CLEAN),
        form("title that is the column's name", "user_id\n" + CLEAN),
        form("padded title that is the column's name", "User ID,,\n,,\n" + CLEAN),
        form("export details", "sorted by,user_id\n" + CLEAN),
        form("Excel's hint", "sep=;\n" + CLEAN.replace(',', ';')),
        form("another letter case", "TIME,USER_ID,AMOUNT\n" + ROWS),
        form("header in words", "Time, User ID ,Amount\n" + ROWS),
        form("unnamed index column", ",user_id,amount\n" + ROWS),
        form("line break in a name", "\"time\n(s)\",user_id,amount\n" + ROWS),
        form("trailing separator", CLEAN.replace("\n", ",\n")),
        form("last cells left off", CLEAN.replace(",6\n", "\n")),
        form("header repeated", CLEAN.replace("3,Z", HEADER + "3,Z")),
        form("exact name among alike ones", "User_Id,user_id,amount\n" + ROWS),
        argumentSet("UTF-16, big-endian", CLEAN.getBytes(UTF_16)),
        argumentSet("UTF-16, little-endian", ("\ufeff" + CLEAN).getBytes(UTF_16LE)),
        argumentSet("gzip", gzip("\ufeff" + CLEAN)));
  }

  @ParameterizedTest
  @MethodSource("savedForms")
  void read_tableAsPeopleSaveIt_givesTheSameKeys(byte[] table) throws IOException {
    assertThat(read(table, "user_id")).containsExactly("007", "7", "Zoë ", "user_id");
  }

  static Stream<Arguments> doubtfulTables() throws IOException {
    byte[] zipped = gzip(CLEAN);
    return Stream.of(
        doubt("Report\ntime;name\n1;a\n", "no column 'user_id'", "Line 2 has time, name."),
        doubt("", "There are no rows", "keys"),
        doubt("USER_ID,User_Id\n1,2\n", "ambiguous", "columns 1 and 2"),
        doubt("Title\n" + CLEAN + "5,0,a,9\n", "Line 7 ", "4 of the 3 cells that line 2 has"),
        doubt("user_id,n\na,1\n(1 row)\n", "Line 3 ", "1 of the 2 cells"),
        doubt(HEADER + "1;a;2\n", "Line 2 ", "1 of the 3 cells"),
        doubt(HEADER + "1,\"a\nb\",2\n2,\"c,3\n", "Line 4 ", "quote"),
        doubt(CLEAN + "5,\"a,1\n" + "6,b,2\n".repeat(MIB / 2), "Line 6 ", "1 MiB"),
        doubt(CLEAN + "5,\"a\"b,1\n", "Line 6 ", "quote"),
        doubt("n, user_id\n1, a\n2, \"b\n", "Line 3 ", "quote"),
        doubt("PK\3\4\0", "not UTF-8 text", "CSV"),
        argumentSet("Latin-1", CLEAN.getBytes(ISO_8859_1), "Line 4 ", "not UTF-8"),
        argumentSet("cut gzip", Arrays.copyOf(zipped, zipped.length - 4), "Cannot", "ends early"));
  }

  @ParameterizedTest
  @MethodSource("doubtfulTables")
  void read_doubtfulTable_namesTheCause(byte[] table, String place, String cause) {
    assertThatThrownBy(() -> read(table, "user_id"))
        .isInstanceOf(CommandException.class)
        .hasMessageContainingAll(place, cause);
  }

  @Test
  void read_quotedAndEmptyCells() throws IOException {
    assertThat(read(utf8("k,v\n\"a,\"\"b\"\"\r\nc\",1\n,2\n 1e3,3\n"), "k"))
        .containsExactly("a,\"b\"\r\nc", null, " 1e3");
    assertThat(notes).anyMatch(note -> note.endsWith("count as records without a key: 1."));
  }

  @Test
  void read_titleShapedLikeTheHeader_namesTheDoubt() throws IOException {
    assertThat(read(utf8("sorted by,user_id\ntime,user_id\n1,a\n"), "user_id"))
        .containsExactly("user_id", "a");
    assertThat(notes).singleElement().asString().contains("line 2 names the column too");

    assertThat(read(utf8("user;role\na;user\n"), "user")).containsExactly("a");
    assertThat(notes).singleElement().asString().contains("line 2 names the column too");

    read(utf8(HEADER + CLEAN), "user_id");
    assertThat(notes).noneMatch(note -> note.contains("line 2"));
  }

  @Test
  void read_oneColumn_keysMayHoldSeparators() throws IOException {
    assertThat(read(utf8("Title\nKey\na;b\nc,d\n\"e,f\"\n"), "key"))
        .containsExactly("a;b", "c,d", "e,f");
  }

  @Test
  void read_wholeLines_keepsEveryByte() throws IOException {
    List<byte[]> keys = new ArrayList<>();
    byte[] content = {(byte) 0xff, 0, (byte) 0x85, '\r', '\n', '"', ',', '\t'};
    keyFile(Files.write(folder.resolve("keys"), content), "--whole-lines")
        .read((key, records) -> keys.add(key));

    assertThat(keys).containsExactly(new byte[] {(byte) 0xff, 0, (byte) 0x85}, utf8("\",\t"));
  }

  @Test
  void read_linesWithSpaces_keepsThemAndSaysSo() throws IOException {
    assertThat(read(utf8("\ufeffa\n\n a\n  \na \n"), null)).containsExactly("a", " a", "a ");
    assertThat(notes)
        .containsExactly("Keys are not trimmed. Rows whose key starts or ends with a space: 2.");
  }

  /** Each holds the keys a, a, none and Zoë. The hint is what a reading with no options says. */
  static Stream<Arguments> printedByTools() {
    return Stream.of(
        printed(
            "the console consumer",
            "a\t{'n':1}\na\t{'n':2}\nnull\t{'n':3}\nZoë\tx\n",
            "--separator tab"),
        printed("kcat -K:", "a:{'n':1}\na:{'n':2}\n:{'n':3}\nZoë:{'n':4}\n", "--separator ':'"),
        printed(
            "a longer separator",
            "a => {'n':1}\na => 2\nNULL => 3\nZoë => 4\n",
            "--separator",
            "--separator= => "),
        printed(
            "the console consumer with times",
            "CreateTime:1\ta\t{'n':1,'m':2}\nOffset:2\ta\tx\nOffset:3\tnull\tx\nOffset:4\tZoë\tx\n",
            "--column",
            "--no-header",
            "--column=2",
            "--separator=\\t"),
        printed(
            "JSON lines",
            "{'key':'a','v':{'key':'b'}}\n{'key':'a','v':NaN}\n{'key':null}\n{'key':'Zo\\u00eb'}\n",
            "--field",
            "--field=key"),
        printed(
            "an indented export",
            "[\n  {\n    'key': 'a'\n  },\n  {'key': 'a'},\n  {},\n  {'key': 'Zoë'}\n]\n",
            "--field",
            "--field=key"),
        printed(
            "a wrapped export",
            "{\n'of': 4, 'rows': [{'k':{'id':'a'}},{'k.id':'a'},{'k':null},{'k':{'id':'Zoë'}}]}",
            "--field",
            "--field=rows.k.id"),
        printed("a list", "['a','a',null,'Zoë']", "--field", "--field=."),
        printed(
            "a table with no header",
            "1;a\n2;a\n3;\n4;Zoë\n",
            "--column",
            "--no-header",
            "--column=2"));
  }

  @ParameterizedTest
  @MethodSource("printedByTools")
  void read_whatToolsPrint_givesTheKeysOrNamesTheOption(
      byte[] content, String hint, String[] options) throws IOException {
    assertThat(readWith(content, options)).containsExactly("a", "a", null, "Zoë");
    assertThat(notes).singleElement().asString().endsWith(": 1.");

    String told;
    try {
      readWith(content);
      told = notes.toString();
    } catch (CommandException refusal) {
      told = refusal.getMessage();
    }
    assertThat(told).contains(hint, "--whole-lines");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a:1~Processed 1 messages | --separator=:          | Line 2 | has no separator
          Partition:0:a:1          | --separator=:          | Line 1 | --no-header
          a,1;2                    | --no-header --column=1 | Line 1 | --separator
          a,1                      | --no-header --column=3 | Line 1 | only these columns: a, 1
          k,n~a,1.000              | --column=k --weight=n  | Line 2 | whole number
          k,n~a,-1                 | --column=k --weight=n  | Line 2 | whole number
          k,n~a,1                  | --column=k --weight=m  | Line 1 | no column 'm'
          {"k":"a"}~{"k":          | --field=k              | Line 2 | not JSON
          {"k":"a","k":"b"}        | --field=k              | Line 1 | Duplicate
          {"k":{"id":1}}           | --field=k              | Line 1 | key.id
          {"k":"a"}                | --field=k --weight=n   | Line 1 | no field 'n'
          {"id":"a","v":1}         | --field=k              | [id, v] | no field 'k'
          """)
  void read_doubtfulFile_namesTheCause(String lines, String options, String place, String cause) {
    assertThatThrownBy(() -> readWith(utf8(lines.replace('~', '\n')), options.split(" ")))
        .isInstanceOf(CommandException.class)
        .hasMessageContainingAll(place, cause);
  }

  @Test
  void read_separatorInsideTheKey_namesTheDoubt() throws IOException {
    assertThat(readWith(utf8("user:1:{\"n\":1}\n"), "--separator=:")).containsExactly("user");
    assertThat(notes).singleElement().asString().contains("ends at the first separator");
  }

  @Test
  void read_keyThatSpellsNull_isKeptAsTheNoteAdvises() throws IOException {
    assertThat(readWith(utf8("null\n"))).containsExactly((String) null);
    assertThat(notes).singleElement().asString().contains("--null-literal ''");
    assertThat(readWith(utf8("null\n"), "--null-literal", "")).containsExactly("null");
  }

  @Test
  void read_counts_weighRowsOnceNamed() throws IOException {
    byte[] table = utf8("key,count\na,2.0E+00\nb,0\nc,1.0\n");
    byte[] json = utf8("[{\"count\":2,\"key\":\"a\"},{\"key\":\"c\",\"count\":1}]");

    assertThat(readWith(table, "--column=key")).containsExactly("a", "b", "c");
    assertThat(notes).singleElement().asString().contains("--weight");
    assertThat(readWith(table, "--column=key", "--weight=count")).containsExactly("a", "a", "c");
    assertThat(readWith(json, "--field=key", "--weight=count")).containsExactly("a", "a", "c");

    readWith(utf8("a,2\nb,1\nTotal,3\n"), "--no-header", "--column=1", "--weight=2");
    assertThat(notes).singleElement().asString().contains("their total");
  }

  @Test
  void read_longLines_stopsOnlyPastTheLimit() throws IOException {
    String longest = "x".repeat(MIB) + "\r\n";
    assertThat(read(utf8(longest.repeat(3)), null)).hasSize(3);
    assertThat(read(utf8("k\n" + longest.repeat(3)), "k")).hasSize(3);
    assertThatThrownBy(() -> read(utf8("a\nb\n" + "x".repeat(2 * MIB)), null))
        .hasMessageContainingAll("Line 3 ", "1 MiB");
  }

  static Stream<Arguments> otherFormats() throws IOException {
    HexFormat hex = HexFormat.of();
    return Stream.of(
        arguments("bzip2", hex.parseHex("425a68393141592653597e9c")),
        arguments("LZ4", hex.parseHex("04224d186440a7")),
        arguments("zstd", hex.parseHex("28b52ffd0458")),
        arguments("7-Zip", hex.parseHex("377abcaf271c")),
        arguments("tar archive", gzip("keys" + "\0".repeat(253) + "ustar  \0a\nb\n")));
  }

  @ParameterizedTest
  @MethodSource("otherFormats")
  void read_linesOfAnotherFormat_isRefused(String format, byte[] content) {
    assertThatThrownBy(() -> read(content, null))
        .as(format)
        .hasMessageContainingAll("not UTF-8 text", "or gzipped");
  }

  @Test
  void read_tableWithoutColumn_asksForOne() throws IOException {
    Path table = Files.writeString(folder.resolve("orders.CSV"), "Title\n" + CLEAN);

    assertThatThrownBy(() -> keyFile(table).read((key, records) -> {}))
        .hasMessageContainingAll("time,user_id,amount", "--column");
  }

  @Test
  void read_gzipMembersThatArriveApart_readsThemAll() throws IOException {
    InputStream original = System.in;
    List<byte[]> keys = new ArrayList<>();
    try {
      System.setIn(
          new SequenceInputStream(
              new ByteArrayInputStream(gzip("a\n")), new ByteArrayInputStream(gzip("b\n"))));
      keyFile(Path.of("-")).read((key, records) -> keys.add(key));
    } finally {
      System.setIn(original);
    }
    assertThat(keys).containsExactly(utf8("a"), utf8("b"));
  }

  private List<String> read(byte[] content, String column) throws IOException {
    return column == null ? readWith(content) : readWith(content, "--column=" + column);
  }

  private List<String> readWith(byte[] content, String... options) throws IOException {
    List<String> keys = new ArrayList<>();
    notes =
        keyFile(Files.write(folder.resolve("keys"), content), options)
            .read(
                (key, records) ->
                    keys.addAll(
                        nCopies((int) records, key == null ? null : new String(key, UTF_8))));
    return keys;
  }

  private static KeyFile keyFile(Path path, String... options) {
    String[] all =
        Stream.concat(Stream.of("--keys=" + path), Stream.of(options)).toArray(String[]::new);
    return CommandLine.populateCommand(new KeyFile(), all);
  }

  /** With no options given, they are those of the hint. */
  private static Arguments printed(String tool, String text, String hint, String... options) {
    String[] given = options.length > 0 ? options : hint.replace("'", "").split(" ");
    return argumentSet(tool, utf8(text.replace('\'', '"')), hint, given);
  }

  private static Arguments form(String name, String table) {
    return argumentSet(name, utf8(table));
  }

  private static Arguments doubt(String table, String place, String cause) {
    return argumentSet(place + cause, utf8(table), place, cause);
  }

  private static byte[] utf8(String text) {
    return text.getBytes(UTF_8);
  }

  private static byte[] gzip(String text) throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(bytes)) {
      out.write(utf8(text));
    }
    return bytes.toByteArray();
  }
}
