import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.retry.RetryForever;
import org.apache.zookeeper.KeeperException;

/**
 * One contender in an election. The leader hands out job numbers, and no number may go out twice.
 *
 * <pre>zooquake test --zookeeper 3.9.6 --exec 'java -cp "lib/*" examples/CuratorLeader.java' --copies 3 --model cas-register</pre>
 *
 * With the argument "unfenced" it makes the usual mistake: it checks that it leads, and then writes.
 */
public class CuratorLeader {
  static final String COUNTER = "/example/last-job";
  static PrintStream history;

  static void record(int process, String type, Integer last, int next) {
    String line = "{\"process\": %d, \"type\": \"%s\", \"f\": \"cas\", \"value\": [%s, %d]}\n";
    history.print(String.format(java.util.Locale.ROOT, line, process, type, last, next));
  }

  public static void main(String[] args) throws Exception {
    boolean isFenced = !java.util.Arrays.asList(args).contains("unfenced");
    history = new PrintStream(new FileOutputStream(System.getenv("ZOOQUAKE_HISTORY")), true); // Each line is flushed.
    long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(Long.parseLong(System.getenv("ZOOQUAKE_SECONDS")));

    CuratorFramework client = CuratorFrameworkFactory.newClient(System.getenv("ZOOQUAKE_CONNECT"), new RetryForever(200));
    client.start();
    try {
      client.create().creatingParentsIfNeeded().forPath(COUNTER, new byte[0]);
    } catch (KeeperException.NodeExistsException madeByAnother) {
      // That is as good.
    }
    LeaderLatch latch = new LeaderLatch(client, "/example/leader");
    latch.start();

    for (int process = 0; System.nanoTime() < end; process++) {
      if (!latch.await(200, TimeUnit.MILLISECONDS)) continue;
      String ourZnode = latch.getLastPathIsLeader();
      String data = new String(client.getData().forPath(COUNTER));
      Integer last = data.isEmpty() ? null : Integer.valueOf(data);
      int next = last == null ? 1 : last + 1;
      Thread.sleep(50);
      record(process, "invoke", last, next);
      try {
        byte[] bytes = Integer.toString(next).getBytes();
        if (isFenced) {
          // A leader whose session has expired does not know it yet, but its znode is gone.
          client.transaction().forOperations(
              client.transactionOp().check().forPath(ourZnode), client.transactionOp().setData().forPath(COUNTER, bytes));
        } else {
          client.setData().forPath(COUNTER, bytes);
        }
        record(process, "ok", last, next);
      } catch (KeeperException refused) {
        // A try that was refused may follow one that took effect and lost its reply.
        record(process, "info", last, next);
      }
    }
    client.close();
  }
}
