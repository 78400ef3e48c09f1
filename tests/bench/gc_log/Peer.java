import com.microsoft.gctoolkit.GCToolKit;
import com.microsoft.gctoolkit.aggregator.Aggregates;
import com.microsoft.gctoolkit.aggregator.Aggregation;
import com.microsoft.gctoolkit.aggregator.Aggregator;
import com.microsoft.gctoolkit.aggregator.Collates;
import com.microsoft.gctoolkit.aggregator.EventSource;
import com.microsoft.gctoolkit.event.GCEvent;
import com.microsoft.gctoolkit.io.SingleGCLogFile;
import java.nio.file.Path;
import java.util.logging.LogManager;

/** Has GCToolKit count a log's events, the least that it can be asked. Last, prints that and the seconds. */
public final class Peer {
  @Collates(Counter.class)
  public static final class Count extends Aggregation {
    long events;

    @Override public boolean hasWarning() { return false; }
    @Override public boolean isEmpty() { return events == 0; }
  }

  @Aggregates({EventSource.G1GC, EventSource.GENERATIONAL, EventSource.ZGC, EventSource.SHENANDOAH})
  public static final class Counter extends Aggregator<Count> {
    public Counter(Count count) {
      super(count);
      register(GCEvent.class, event -> count.events++);
    }
  }

  public static void main(String[] args) throws Exception {
    LogManager.getLogManager().reset();  // Its warning for each line that it does not know would slow it down.
    Count count = new Count();
    long start = System.nanoTime();
    GCToolKit toolkit = new GCToolKit();
    toolkit.loadAggregation(count);
    toolkit.analyze(new SingleGCLogFile(Path.of(args[0])));
    System.out.println(count.events + " " + (System.nanoTime() - start) / 1e9);
    System.exit(0);
  }
}
