import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.functions.PatternProcessFunction;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/**
 * Matches Q1 and Q2 in one Flink job, over events that are already in memory. Arguments: the CSV
 * file and the window in milliseconds. It prints both counts, then elapsed and CPU nanoseconds from
 * the first event to the last match, so that neither start nor shutdown counts.
 */
public final class FlinkJob {
  public static final class Event {
    public long ts;
    public int kind;
    public int k;
    public int v;
  }

  private static final AtomicLongArray matches = new AtomicLongArray(2);
  private static Event[] events;
  private static volatile long startNanos;
  private static volatile long startCpuNanos;
  private static volatile long endNanos;
  private static volatile long endCpuNanos;

  public static void main(String[] args) throws Exception {
    try (Stream<String> lines = Files.lines(Path.of(args[0]))) {
      events = lines.map(FlinkJob::parse).toArray(Event[]::new);
    }
    // Flink's window excludes its end, and Sequent's includes it.
    Duration window = Duration.ofMillis(Long.parseLong(args[1]) + 1);
    run(events.length / 2, window); // warms up the JIT compiler
    run(events.length, window);
    System.out.printf("result: %d %d %d %d%n",
        matches.get(0), matches.get(1), endNanos - startNanos, endCpuNanos - startCpuNanos);
  }

  private static Event parse(String line) {
    String[] fields = line.split(",");
    Event event = new Event();
    event.ts = Long.parseLong(fields[0]);
    event.kind = Integer.parseInt(fields[1].substring(1));
    event.k = Integer.parseInt(fields[2]);
    event.v = Integer.parseInt(fields[3]);
    return event;
  }

  private static void run(int count, Duration window) throws Exception {
    Configuration loopbackOnly = Configuration.fromMap(Map.of(
        "rest.address", "127.0.0.1", "rest.bind-address", "127.0.0.1", "rest.bind-port", "0",
        "jobmanager.rpc.address", "127.0.0.1", "jobmanager.bind-host", "127.0.0.1",
        "taskmanager.host", "127.0.0.1", "taskmanager.bind-host", "127.0.0.1"));
    StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment(1, loopbackOnly);
    env.getConfig().enableObjectReuse();
    DataStream<Event> keyed = env.fromSequence(0, count - 1)
        .map(FlinkJob::emit).returns(Event.class)
        .filter(event -> event.kind <= 2)
        .assignTimestampsAndWatermarks(WatermarkStrategy.<Event>forMonotonousTimestamps()
            .withTimestampAssigner((event, previous) -> event.ts))
        .keyBy(event -> event.k, Types.INT);
    count(keyed, 0, Pattern.<Event>begin("a").where(kind(0))
        .followedByAny("b").where(kind(1)).followedByAny("c").where(kind(2)).within(window));
    count(keyed, 1, Pattern.<Event>begin("a").where(kind(0))
        .notFollowedBy("b").where(kind(1)).followedByAny("c").where(kind(2)).within(window));
    env.execute();
  }

  private static Event emit(long index) {
    if (index == 0) {
      matches.set(0, 0);
      matches.set(1, 0);
      startCpuNanos = cpuNanos();
      startNanos = System.nanoTime();
    }
    return events[(int) index];
  }

  private static SimpleCondition<Event> kind(int kind) {
    return SimpleCondition.of(event -> event.kind == kind);
  }

  private static void count(DataStream<Event> keyed, int query, Pattern<Event, ?> pattern) {
    CEP.pattern(keyed, pattern).process(new PatternProcessFunction<Event, Long>() {
      @Override
      public void processMatch(Map<String, List<Event>> match, Context context, Collector<Long> out) {
        matches.incrementAndGet(query);
      }

      @Override
      public void close() {
        endNanos = System.nanoTime();
        endCpuNanos = cpuNanos();
      }
    }).sinkTo(new DiscardingSink<>());
  }

  private static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO).toNanos();
  }
}
