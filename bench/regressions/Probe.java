import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;

/** Goes into a changed jar, and marks what ran. The marks are in a mapped file, so a SIGKILL loses none. */
public final class Probe {
  private static final ByteBuffer MARKS = map();

  private static ByteBuffer map() {
    try {
      String file = new String(Probe.class.getResourceAsStream("/marks.path").readAllBytes(), StandardCharsets.UTF_8);
      try (FileChannel channel = FileChannel.open(Paths.get(file), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
        return channel.map(FileChannel.MapMode.READ_WRITE, 0, channel.size());
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  public static void mark(int place) {
    if (MARKS.get(place) == 0) MARKS.put(place, (byte) 1);
  }

  /** Three marks from `place` on, for less, equal and greater. */
  public static void compare(int left, int right, int place) {
    mark(place + 1 + Integer.compare(left, right));
  }

  public static void compare(Object left, Object right, int place) {
    mark(left == right ? place + 1 : place);
  }
}
