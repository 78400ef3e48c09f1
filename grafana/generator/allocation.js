import { about, anyOf, board, graph, heatMap, variable } from './panels.js';
import { oneProcess as q, worstBy } from './promql.js';

const SIZES = 'gc_allocation_size_bytes';
const LATENCIES = 'gc_allocation_latency_seconds';
const BY_TYPE = '{{request_type}}';

/** @type {(heading: import('./panels.js').Heading, histogram: string) => ReturnType<typeof heatMap>} */
const mapForEachType = (heading, histogram) =>
  heatMap(heading, q.buckets(histogram, 'request_type=~"$request_type"'))
    .repeat('request_type')
    .repeatDirection('h')
    .maxPerRow(4)
    .span(24);

const rate = [
  graph(about('Allocation rate', 'binBps', 'The peak is sampled ten times a second, and shows what rate() hides.'), {
    mean: `max(${q.rate('gc_allocated_bytes_total')})`,
    peak: `max(${q.of('gc_allocation_rate_bytes_per_second', 'stat="peak"')})`,
    promoted: `max(${q.rate('gc_promoted_bytes_total')})`,
  }),
  graph(about('Bytes by request type', 'binBps', "The collector's own copies too. JVMs need --jvm.allocations."), {
    [BY_TYPE]: worstBy('request_type', q.histogramRate('sum', SIZES)),
  }),
  graph(about('Requests', 'ops', 'A buffer refill is one request, whatever is later put in it.'), {
    [BY_TYPE]: worstBy('request_type', q.histogramRate('count', SIZES)),
  }),
  graph(about('Latency, p99', 's', 'Time to serve a request, any wait for the collector included.'), {
    [BY_TYPE]: q.quantile(0.99, LATENCIES, 'request_type'),
  }),
];

const handedOut = q.of('gc_tlab_last_allocated_bytes');
const buffers = [
  graph(about('Refills and slow allocations', 'ops', 'A slow allocation is one that did not fit in a buffer.'), {
    refills: `max(${q.rate('gc_tlab_refills_total')})`,
    slow: `max(${q.rate('gc_tlab_slow_allocations_total')})`,
  }).span(8),
  graph(about('Waste', 'percentunit', 'The share of buffer bytes left unused in the last cycle.'), {
    'at {{when}}': `max by (when) (${q.of('gc_tlab_last_waste_bytes')} / ignoring (when) group_left ${handedOut})`,
  }).span(8),
  graph(about('Allocating threads', 'none', 'Threads that allocated from a buffer in the last cycle.'), {
    threads: `max(${q.of('gc_tlab_threads')})`,
  }).span(8),
];

const workers = [
  graph(about('Active workers', 'none', 'GC workers that took part in the last run of each phase.'), {
    '{{phase}}': `max by (phase) (${q.of('gc_workers_active')})`,
  }).span(8),
  graph(about('Worker spread', 's', 'A maximum far above the mean means that one worker holds the phase up.'), {
    '{{phase}} {{stat}}': `max by (phase, stat) (${q.of('gc_worker_last_seconds', 'stat=~"mean|max"')})`,
  }).span(8),
  graph(about('Survivors by age', 'bytes', 'Bytes that survived the last collection, by collections survived.'), {
    'age {{age}}': `max by (age) (${q.of('gc_survivor_bytes')})`,
  }).span(8),
];

export const allocation = board(
  { uid: 'gcmeter-allocation', title: 'GC / Allocation', description: 'What drives allocation in one program.' },
  {
    Rate: rate,
    'Size by request type': [mapForEachType(about('$request_type', 'bytes', 'Requests each second, by size.'), SIZES)],
    'Latency by request type': [
      mapForEachType(
        about('$request_type', 's', 'Timed requests each second. Of JVMs, only ZGC times any.'),
        LATENCIES,
      ),
    ],
    'Thread-local buffers': buffers,
    Workers: workers,
  },
).withVariable(anyOf(variable('request_type', `{__name__=~"${SIZES}(_count)?", ${q.selection}}`)));
