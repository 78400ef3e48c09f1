import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.Histogram;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Scanner;
import java.util.stream.IntStream;

/** client_java as a contender, with classic buckets only and no exemplars: see contender.h. */
public final class Contender {
  private static final Histogram HISTOGRAM =
      Histogram.builder()
          .name("sizes")
          .classicOnly()
          .withoutExemplars()
          .classicUpperBounds(
              IntStream.of(4, 5, 6, 7, 8, 10, 12, 13, 14, 16, 18, 19, 20, 21, 23, 26)
                  .mapToDouble(power -> 1L << power)
                  .toArray())
          .build();
  private static final Counter COUNTER = Counter.builder().name("events").withoutExemplars().build();

  private Contender() {}

  private static void observe(double[] values, int operations) {
    for (int i = 0; i < operations; i++) {
      HISTOGRAM.observe(values[i & 4095]);
    }
  }

  private static void increment(int operations) {
    for (int i = 0; i < operations; i++) {
      COUNTER.inc();
    }
  }

  private static long count() {
    return HISTOGRAM.collect().getDataPoints().get(0).getCount() + COUNTER.getLongValue();
  }

  public static void main(String[] arguments) throws Exception {
    double[] values =
        Files.readAllLines(Path.of(arguments[0])).stream().mapToDouble(Double::parseDouble).toArray();
    for (Scanner input = new Scanner(System.in); input.hasNext(); ) {
      boolean histogram = input.next().equals("histogram");
      Thread[] threads = new Thread[input.nextInt()];
      int operations = input.nextInt();
      long before = count();
      long began = System.nanoTime();
      for (int i = 0; i < threads.length; i++) {
        threads[i] = new Thread(histogram ? () -> observe(values, operations) : () -> increment(operations));
        threads[i].start();
      }
      for (Thread thread : threads) {
        thread.join();
      }
      System.out.println((System.nanoTime() - began) + " " + (count() - before));
    }
  }
}
