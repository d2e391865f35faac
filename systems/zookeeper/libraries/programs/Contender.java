import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.Security;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;

/** What the Java contenders share: the commands of contender.ts, and the answers to them. */
abstract class Contender {
  static final String CONNECT = System.getenv("ZOOQUAKE_CONNECT");
  static final int SESSION_MS = Integer.parseInt(System.getenv("ZOOQUAKE_SESSION_MS"));

  // The JVM would remember a server's old address for 30 s, and the library would be blamed for not finding it.
  static {
    Security.setProperty("networkaddress.cache.ttl", "1");
    Security.setProperty("networkaddress.cache.negative.ttl", "1");
  }

  /** How often the library said that a session had expired, when it had never had one. */
  volatile int phantomExpiries;

  abstract ZooKeeper handle() throws Exception;

  /** Gives further fields of the answer, each with a comma before it. */
  abstract String perform(String verb, String path, String argument) throws Exception;

  /** What it believes that it holds under this session, each as a JSON object. */
  abstract List<String> holds(long session);

  /** The data of the cached children by name, or null without a cache. */
  abstract SortedMap<String, String> cached();

  void serve() throws Exception {
    // A lock belongs to a thread, so each path has one.
    Map<String, ExecutorService> threads = new HashMap<>();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = Arrays.copyOf(line.split(" "), 4);
      threads.computeIfAbsent(words[2], path -> Executors.newSingleThreadExecutor()).execute(() -> answer(words));
    }
    Runtime.getRuntime().halt(0);
  }

  private void answer(String[] words) {
    String fields;
    try {
      fields = "true" + (words[1].equals("status") ? status() : perform(words[1], words[2], words[3]));
    } catch (Exception error) {
      System.out.println(words[1] + " " + words[2] + ": " + error);
      fields = "false";
    }
    // One write with its newline, so that the library's log cannot get in between.
    System.out.print("zooquake-answer {\"id\":" + words[0] + ",\"ok\":" + fields + "}\n");
  }

  private String status() throws Exception {
    long session = 0;
    try {
      ZooKeeper handle = handle();
      handle.multi(Collections.singletonList(Op.check("/", -1)));
      session = handle.getSessionId();
    } catch (KeeperException notConnected) {
      // The answer then has no session.
    }
    String fields = ",\"holds\":" + holds(session) + ",\"phantomExpiries\":" + phantomExpiries;
    if (session != 0) fields += ",\"session\":\"0x" + Long.toHexString(session) + "\"";
    SortedMap<String, String> cached = cached();
    if (cached == null) return fields;
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    cached.forEach((name, data) -> digest.update((name + "=" + data + "\n").getBytes(StandardCharsets.UTF_8)));
    String hex = String.format("%064x", new BigInteger(1, digest.digest()));
    return fields + ",\"cache\":{\"size\":" + cached.size() + ",\"sha256\":\"" + hex + "\"}";
  }

  /** Writes to `guarded`, if the znode by which it holds its lock is still there. */
  String fencedWrite(String znode, String guarded) throws Exception {
    Stat stat = handle().exists(znode, false);
    if (stat == null) throw new KeeperException.NoNodeException(znode);
    List<OpResult> results = handle().multi(Arrays.asList(Op.check(znode, -1), Op.setData(guarded, new byte[0], -1)));
    int version = ((OpResult.SetDataResult) results.get(1)).getStat().getVersion();
    return ",\"token\":\"0x" + Long.toHexString(stat.getCzxid()) + "\",\"version\":" + version;
  }
}
