import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.locks.InterProcessLock;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.retry.RetryForever;
import org.apache.zookeeper.ZooKeeper;

/** Curator's LeaderLatch, InterProcessMutex, InterProcessReadWriteLock and CuratorCache. */
public class CuratorContender extends Contender {
  private final CuratorFramework client =
      CuratorFrameworkFactory.newClient(CONNECT, SESSION_MS, SESSION_MS / 2, new RetryForever(200));
  private final Map<String, LeaderLatch> latches = new ConcurrentHashMap<>();
  private final Map<String, Mutex> mutexes = new ConcurrentHashMap<>();
  private final Map<String, InterProcessReadWriteLock> readWriteLocks = new ConcurrentHashMap<>();
  /** The session under which each held lock was asked for. Curator leaves it to its user to notice that this is lost. */
  private final Map<String, Long> held = new ConcurrentHashMap<>();
  private volatile CuratorCache cache;
  private volatile String cachePrefix;

  private class Mutex extends InterProcessMutex {
    Mutex(String path) {
      super(client, path);
    }

    String znode() {
      return getLockPath();
    }
  }

  public static void main(String[] args) throws Exception {
    CuratorContender contender = new CuratorContender();
    contender.client.getConnectionStateListenable().addListener((client, state) -> System.out.println(state));
    contender.client.start();
    contender.serve();
  }

  ZooKeeper handle() throws Exception {
    return client.getZookeeperClient().getZooKeeper();
  }

  String perform(String verb, String path, String argument) throws Exception {
    switch (verb) {
      case "elect":
        latches.computeIfAbsent(path, unused -> new LeaderLatch(client, path)).start();
        return "";
      case "resign":
        latches.remove(path).close();
        return "";
      case "acquire":
        client.blockUntilConnected();
        long session = handle().getSessionId();
        lock(path, argument).acquire();
        held.put(claim(path, argument), session);
        return "";
      case "release":
        held.remove(claim(path, argument));
        lock(path, argument).release();
        return "";
      case "write":
        return fencedWrite(heldZnode(path), argument);
      case "cache":
        cachePrefix = path + "/";
        CuratorCache made = CuratorCache.build(client, path);
        made.start();
        cache = made;
        return "";
      default:
        throw new IllegalArgumentException(verb);
    }
  }

  private InterProcessLock lock(String path, String kind) {
    if (kind.equals("mutex")) return mutexes.computeIfAbsent(path, Mutex::new);
    InterProcessReadWriteLock both = readWriteLocks.computeIfAbsent(path, unused -> new InterProcessReadWriteLock(client, path));
    return kind.equals("read") ? both.readLock() : both.writeLock();
  }

  private String heldZnode(String path) {
    LeaderLatch latch = latches.get(path);
    if (latch == null) return mutexes.get(path).znode();
    String znode = latch.getOurPath();
    // The latch may take a new place in the queue at any moment.
    if (znode != null && latch.hasLeadership() && znode.equals(latch.getOurPath())) return znode;
    throw new IllegalStateException("not the leader");
  }

  private static String claim(String path, String kind) {
    return "{\"path\":\"" + path + "\",\"kind\":\"" + kind + "\"}";
  }

  List<String> holds(long session) {
    List<String> claims = new ArrayList<>();
    latches.forEach((path, latch) -> {
      if (latch.hasLeadership()) claims.add(claim(path, "leader"));
    });
    held.forEach((claim, askedUnder) -> {
      if (askedUnder == session) claims.add(claim);
    });
    return claims;
  }

  SortedMap<String, String> cached() {
    if (cache == null) return null;
    SortedMap<String, String> children = new TreeMap<>();
    cache.stream().filter(child -> child.getPath().startsWith(cachePrefix)).forEach(child ->
        children.put(child.getPath().substring(cachePrefix.length()), new String(child.getData(), StandardCharsets.UTF_8)));
    return children;
  }
}
