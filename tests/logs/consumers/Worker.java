import java.io.*;
import java.net.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.regex.*;
import org.slf4j.*;

/** Handles a batch on several threads, and logs each error without its message's id. */
public class Worker {
  static final Logger log = LoggerFactory.getLogger("com.example.orders.Worker");
  static final Pattern RECORD = Pattern.compile("messageId\": \"([^\"]+).*?sku\\W+(\\w+)");

  public static void main(String[] args) throws Exception {
    var pool = Executors.newFixedThreadPool(3);
    var input = new BufferedReader(new InputStreamReader(System.in));
    // Bound and never listening, so that a connection to it is refused.
    var closed = new Socket();
    closed.bind(new InetSocketAddress("127.0.0.1", 0));
    System.out.println("READY");
    for (String line; (line = input.readLine()) != null; System.out.println("READY")) {
      var work = new ArrayList<Future<?>>();
      for (var record : RECORD.matcher(line).results().toList()) {
        work.add(pool.submit(() -> handle(record.group(1), record.group(2), closed.getLocalPort())));
      }
      for (var item : work) item.get();
    }
  }

  static void handle(String id, String sku, int port) {
    log.info("Received message {}", id);
    try {
      fulfil(sku, port);
      log.info("Finished message {}", id);
    } catch (RuntimeException error) {
      log.error("Listener failed", error);
    }
  }

  static void fulfil(String sku, int port) {
    try {
      Thread.sleep(10);
      if (sku.equals("anvil")) Integer.parseInt("12.50");
      if (sku.equals("bolt")) new Socket("127.0.0.1", port).close();
      if (sku.equals("chain")) new HashMap<String, String>().get("address").trim();
    } catch (Exception error) {
      throw new IllegalStateException("could not fulfil the order", error);
    }
  }
}
