import java.nio.file.Path;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** Adds up a recording's TLAB refills with the JDK's reader. Prints their count and bytes, and the seconds it took. */
public final class Peer {
  public static void main(String[] args) throws Exception {
    long start = System.nanoTime();
    long count = 0;
    long bytes = 0;
    try (RecordingFile file = new RecordingFile(Path.of(args[0]))) {
      while (file.hasMoreEvents()) {
        RecordedEvent event = file.readEvent();
        if (event.getEventType().getName().equals("jdk.ObjectAllocationInNewTLAB")) {
          count++;
          bytes += event.getLong("tlabSize");
        }
      }
    }
    System.out.println(count + " " + bytes + " " + (System.nanoTime() - start) / 1e9);
  }
}
