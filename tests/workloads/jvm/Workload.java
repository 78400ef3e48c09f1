import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A program for the collector to work on. Its arguments are one command, and each line of its input is another.
 * It answers each with "done COMMAND" and prints nothing else.
 *
 * <pre>
 * idle            allocate nothing (and end the mode that is running, as each mode does)
 * healthy [MB/S]  short-lived objects at a steady rate, 50 MB/s by default
 * full [MB]       fill the heap with that many small live objects (100 MB), then collect it fully, again and again
 * stalls          allocate faster than a concurrent collector can free
 * leak [MB/S]     keep that much more each second (2 MB), beside short-lived objects, until the heap is 95% full
 * humongous       arrays of 4 MB, fifty a second
 * slow_safepoints collections beside a loop that never polls, given C2 and the Serial or Parallel collector
 * allocate MB     allocate that much, then answer
 * gc N            call System.gc() N times, then answer
 * exit [STATUS]
 * </pre>
 */
public final class Workload {
  private static final int MB = 1 << 20;
  private static final Object[] RECENT = new Object[4096];
  private static final AtomicLong ROUNDS = new AtomicLong();
  private static final List<Thread> THREADS = new ArrayList<>();
  private static volatile boolean running;
  private static volatile Object live;

  private static final class Node {
    final Node next;

    Node(Node next) {
      this.next = next;
    }
  }

  /** About a megabyte: mostly small arrays, a few references, and now and then one too large for a TLAB. */
  private static void allocateMegabyte() {
    long round = ROUNDS.incrementAndGet();
    if (round % 16 == 0) {
      RECENT[0] = new byte[MB];
      return;
    }
    for (int i = 1; i <= 1024; i++) {
      RECENT[1 + (int) ((round * 1024 + i) % (RECENT.length - 3))] = new byte[1008];
    }
    RECENT[RECENT.length - 1] = new WeakReference<>(new Object());
    RECENT[RECENT.length - 2] = new SoftReference<>(new Object());
  }

  private static void allocateSteadily(long megabytesPerSecond) {
    long due = System.nanoTime();
    while (running) {
      allocateMegabyte();
      due += 1_000_000_000L / megabytesPerSecond;
      long ahead = due - System.nanoTime();
      if (ahead > 2_000_000) {
        LockSupport.parkNanos(ahead);
      }
    }
  }

  private static void fill(long bytes) {
    Node head = null;
    for (long i = 0; i < bytes / 16; i++) {
      head = new Node(head);
    }
    live = head;
  }

  private static void collectFully() {
    while (running) {
      System.gc();
      LockSupport.parkNanos(5_000_000);
    }
  }

  private static void outrunCollector() {
    while (running) {
      try {
        allocateMegabyte();
      } catch (OutOfMemoryError overrun) {
        LockSupport.parkNanos(10_000_000);
      }
    }
  }

  private static void leak(long megabytesPerSecond) {
    List<byte[]> kept = new ArrayList<>();
    long most = Runtime.getRuntime().maxMemory() * 95 / 100 / MB - 8;
    for (; running; LockSupport.parkNanos(1_000_000_000L / 64)) {
      for (int i = 0; i < megabytesPerSecond && kept.size() < most * 64; i++) {
        kept.add(new byte[MB / 64 - 16]);
      }
      try {
        allocateMegabyte();
      } catch (OutOfMemoryError full) {
        most = kept.size() / 64 - 2;
        kept.subList((int) most * 64, kept.size()).clear();
      }
    }
  }

  private static void allocateHumongous() {
    for (; running; LockSupport.parkNanos(20_000_000)) {
      RECENT[0] = new byte[4 * MB];
    }
  }

  private static long countedLoop(int length, long hash) {
    for (int i = 0; i < length; i++) {
      hash = hash * 31 + (hash >>> 7) + i;
    }
    return hash;
  }

  private static void delaySafepoints() {
    for (int round = 0; running; round++) {
      live = countedLoop(round < 20_000 ? 100 : 300_000_000, round);
    }
  }

  private static void stopThreads() throws InterruptedException {
    running = false;
    for (Thread thread : THREADS) {
      thread.join();
    }
    THREADS.clear();
    live = null;
  }

  private static void startThreads(int count, Runnable body) {
    running = true;
    for (int i = 0; i < count; i++) {
      Thread thread = new Thread(body);
      THREADS.add(thread);
      thread.start();
    }
  }

  private static long number(String[] words, long otherwise) {
    return words.length > 1 ? Long.parseLong(words[1]) : otherwise;
  }

  private static void obey(String[] words) throws InterruptedException {
    switch (words[0]) {
      case "idle":
        stopThreads();
        break;
      case "healthy":
        stopThreads();
        startThreads(1, () -> allocateSteadily(number(words, 50)));
        break;
      case "full":
        stopThreads();
        fill(number(words, 100) * MB);
        startThreads(1, Workload::collectFully);
        break;
      case "stalls":
        stopThreads();
        fill(Runtime.getRuntime().maxMemory() / 4);
        startThreads(2, Workload::outrunCollector);
        break;
      case "leak":
        stopThreads();
        startThreads(1, () -> leak(number(words, 2)));
        break;
      case "humongous":
        stopThreads();
        startThreads(1, Workload::allocateHumongous);
        break;
      case "slow_safepoints":
        stopThreads();
        startThreads(1, Workload::delaySafepoints);
        startThreads(1, () -> allocateSteadily(50));
        break;
      case "allocate":
        for (long left = number(words, 1); left > 0; left--) {
          allocateMegabyte();
        }
        break;
      case "gc":
        for (long left = number(words, 1); left > 0; left--) {
          System.gc();
        }
        break;
      case "exit":
        System.exit((int) number(words, 0));
        break;
      default:
        throw new IllegalArgumentException("unknown command: " + words[0]);
    }
    System.out.println("done " + words[0]);
  }

  public static void main(String[] arguments) throws Exception {
    obey(arguments.length > 0 ? arguments : new String[] {"idle"});
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      obey(line.trim().split(" +"));
    }
    Thread.sleep(Long.MAX_VALUE);
  }
}
