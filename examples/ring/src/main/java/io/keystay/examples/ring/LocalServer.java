package io.keystay.examples.ring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;

/** An HTTP server on a free loopback port that answers each client with a line of text. */
final class LocalServer implements AutoCloseable {
  private static final InetAddress HOST = InetAddress.getLoopbackAddress();
  private static final String CLIENT_HEADER = "X-Client";
  private static final HttpClient HTTP =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();

  private final String name;
  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();

  /** Starts a server, given its answer to a client's name. */
  LocalServer(String name, UnaryOperator<String> answer) throws IOException {
    this.name = name;
    server = HttpServer.create(new InetSocketAddress(HOST, 0), 128);
    server.createContext("/", exchange -> serve(exchange, answer));
    server.setExecutor(threads);
    server.start();
  }

  String name() {
    return name;
  }

  /** Sends this server a request on behalf of a client. */
  CompletableFuture<String> get(String client) {
    URI uri = URI.create("http://localhost:" + server.getAddress().getPort() + "/");
    HttpRequest request =
        HttpRequest.newBuilder(uri)
            .header(CLIENT_HEADER, client)
            .timeout(Duration.ofMinutes(2))
            .build();
    return HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString())
        .thenApply(HttpResponse::body);
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private static void serve(HttpExchange exchange, UnaryOperator<String> answer)
      throws IOException {
    try (exchange) {
      String client = Objects.toString(exchange.getRequestHeaders().getFirst(CLIENT_HEADER), "");
      byte[] body = answer.apply(client).getBytes(UTF_8);
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
