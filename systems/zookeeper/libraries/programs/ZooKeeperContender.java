import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;

/**
 * ZooKeeper's own client has no recipes, so this keeps a cache with plain watches. It reads nothing anew after a mere
 * reconnection: the client promises to set its watches again.
 */
public class ZooKeeperContender extends Contender implements Watcher {
  private final SortedMap<String, String> children = Collections.synchronizedSortedMap(new TreeMap<>());
  private final BlockingQueue<Task> tasks = new LinkedBlockingQueue<>();
  private volatile ZooKeeper handle;
  private volatile String parent;

  private interface Task {
    void run() throws Exception;
  }

  public static void main(String[] args) throws Exception {
    ZooKeeperContender contender = new ZooKeeperContender();
    contender.connect();
    new Thread(contender::work).start();
    contender.serve();
  }

  private synchronized void connect() throws Exception {
    handle = new ZooKeeper(CONNECT, SESSION_MS, this);
  }

  private void work() {
    try {
      for (;;) {
        Task task = tasks.take();
        try {
          task.run();
        } catch (KeeperException notConnected) {
          tasks.add(task);
          Thread.sleep(20);
        }
      }
    } catch (Exception error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  public void process(WatchedEvent event) {
    if (event.getType() == Event.EventType.NodeChildrenChanged) tasks.add(this::list);
    else if (event.getPath() != null) tasks.add(() -> read(event.getPath().substring(parent.length() + 1)));
    else System.out.println(event.getState());
    if (event.getState() != Event.KeeperState.Expired) return;
    tasks.add(() -> {
      if (handle.getSessionId() == 0) phantomExpiries++;
      handle.close();
      connect();
      children.clear();
      if (parent != null) tasks.add(this::list);
    });
  }

  private void list() throws Exception {
    for (String name : handle.getChildren(parent, true)) if (!children.containsKey(name)) read(name);
  }

  private void read(String name) throws Exception {
    try {
      children.put(name, new String(handle.getData(parent + "/" + name, true, null), StandardCharsets.UTF_8));
    } catch (KeeperException.NoNodeException deleted) {
      // A listing may have passed over a new znode of this name, while the old one was still cached.
      if (children.remove(name) != null) tasks.add(this::list);
    }
  }

  ZooKeeper handle() {
    return handle;
  }

  String perform(String verb, String path, String argument) {
    if (!verb.equals("cache")) throw new IllegalArgumentException(verb);
    parent = path;
    tasks.add(this::list);
    return "";
  }

  List<String> holds(long session) {
    return Collections.emptyList();
  }

  SortedMap<String, String> cached() {
    synchronized (children) {
      return parent == null ? null : new TreeMap<>(children);
    }
  }
}
