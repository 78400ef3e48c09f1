import java.lang.ref.*;
import java.util.*;

/** Churn ALLOCATED_MB LIVE_MB: allocates around a live set, with all kinds of references, then collects once. */
public class Churn {
  static final class Finalized {
    @Override protected void finalize() {}
  }

  static volatile Object sink;

  /** Starting a recording closes the flight recorder's chunk. By reflection, since Java 8's API does not have it. */
  static void rotateChunk() throws Exception {
    Class<?> type = Class.forName("jdk.jfr.Recording");
    Object recording = type.getConstructor().newInstance();
    type.getMethod("start").invoke(recording);
    type.getMethod("close").invoke(recording);
  }

  public static void main(String[] args) throws Exception {
    long bytes = Long.parseLong(args[0]) << 20;
    Object[] live = new Object[Integer.parseInt(args[1]) * 1024];
    ReferenceQueue<Object> queue = new ReferenceQueue<>();
    Random random = new Random(1);
    for (long i = 0; bytes > 0; i++) {
      if (i == 100000 && Boolean.getBoolean("churn.rotate")) rotateChunk();
      byte[] block = new byte[i % 20000 == 19999 ? 3 << 20 : 16 + random.nextInt(2000)];
      bytes -= block.length;
      sink = block;
      if (block.length > 2048) continue;
      if (i % 4 == 0) live[random.nextInt(live.length)] = block;
      if (i % 500 == 1) {
        live[random.nextInt(live.length)] = new Object[] {
          new SoftReference<>(block), new WeakReference<>(block), new PhantomReference<>(block, queue), new Finalized()};
        while (queue.poll() != null) {}
      }
    }
    System.gc();
    sink = live;
  }
}
