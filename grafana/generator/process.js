import { about, bars, board, figure, graph, heatMap, STEPS } from './panels.js';
import { oneProcess as q, worstBy } from './promql.js';

const WINDOWS = ['2ms', '5ms', '10ms', '20ms', '50ms', '100ms', '1s', '10s'];
const PAUSES = 'gc_pause_duration_seconds';
const STALLS = 'gc_stall_duration_seconds';
const pauseTime = q.histogramRate('sum', PAUSES);

/** @type {(basis: string, counts: string) => ReturnType<typeof bars>} */
const mmuByWindow = (basis, counts) =>
  bars(
    about(`MMU by window: ${basis}`, 'percentunit', `The least MMU in the time range, counting ${counts}.`),
    Object.fromEntries(
      WINDOWS.map((window) => [
        window,
        `min(min_over_time(${q.of('gc_mmu_ratio', `window="${window}", basis="${basis}"`)}[$__range]))`,
      ]),
    ),
    STEPS.mmu,
  ).max(1);

const now = [
  figure(
    about('Paused for', 's', 'How long the GC pause that is running now has lasted; 0 when none is.'),
    `max(${q.of('gc_pause_in_progress_seconds')})`,
    STEPS.pause,
  ),
  figure(
    about('MMU 10s', 'percentunit', 'The least share of any recent ten seconds in which the application could run.'),
    `min(${q.of('gc_mmu_ratio', 'window="10s"')})`,
    STEPS.mmu,
  ),
  figure(
    about('Longest pause', 's', 'The longest GC pause in the time range.'),
    `max(max_over_time(${q.of('gc_pause_max_seconds')}[$__range]))`,
    STEPS.pause,
  ),
  figure(
    about('Time paused', 'percentunit', 'The share of time now spent in GC pauses.'),
    worstBy('process', pauseTime),
    STEPS.share,
  ),
  figure(about('Heap after GC', 'bytes', 'What the last collection left in use.'), `max(${q.heapAfterGc()})`),
  figure(
    about('Last GC event', 's', 'Time since gcmeter last saw a pause or phase. If long, it is idle or blind.'),
    `max(${q.of('gc_last_event_age_seconds')})`,
  ),
];

const utilization = [
  graph(
    about('MMU', 'percentunit', 'Basis pauses counts GC pauses; all adds safepoints and stalls. Higher is better.'),
    { '{{window}} {{basis}}': `min by (window, basis) (${q.lowestMmu('window=~"100ms|1s|10s"')})` },
  ).max(1),
  graph(about('Time below the objective', 'percentunit', 'What the error budget alerts count. The budget is 1%.'), {
    '{{objective}} of {{window}}, {{basis}}': worstBy(
      'window, objective, basis',
      q.rate('gc_mmu_violation_seconds_total'),
    ),
  }),
  mmuByWindow('pauses', 'GC pauses'),
  mmuByWindow('all', 'GC pauses, whole safepoints and stalls'),
];

const pauses = [
  heatMap(about('Pauses', 's', 'Stop-the-world GC pauses each second, by length.'), q.buckets(PAUSES)),
  graph(
    about('Pause length', 's', 'The maximum is exact. Exemplars carry the GC id and cause of a recent pause.'),
    { median: q.quantile(0.5, PAUSES), p99: q.quantile(0.99, PAUSES), max: `max(${q.longestPause()})` },
    { exemplars: true },
  ),
  graph(about('Time paused, by phase', 'percentunit', 'The share of time in each kind of pause.'), {
    '{{phase}} ({{generation}})': worstBy('phase, generation', pauseTime),
  }),
  graph(about('Sub-phases', 'percentunit', 'Time in the parts of each phase. Look for the one that grew.'), {
    '{{phase}}: {{subphase}}': `topk(10, ${worstBy('phase, subphase', q.rate('gc_subphase_duration_seconds_sum'))})`,
  }),
  graph(about('Concurrent phases', 'percentunit', 'The share of time that each runs beside the application.'), {
    '{{phase}} ({{generation}})': worstBy(
      'phase, generation',
      q.histogramRate('sum', 'gc_concurrent_duration_seconds'),
    ),
  }),
  graph(about('Collections', 'ops', 'Completed collections each second, by cause.'), {
    '{{cause}} ({{generation}})': worstBy('cause, generation', q.rate('gc_collections_total')),
  }),
];

const waits = [
  graph(about('Time stalled', 'percentunit', 'Waits of single threads for the collector, summed over threads.'), {
    '{{phase}}': worstBy('phase', q.histogramRate('sum', STALLS)),
  }),
  heatMap(about('Stalls', 's', 'Stalls each second, by length.'), q.buckets(STALLS)),
  graph(about('Safepoint length', 's', 'A wide gap to the pauses means that a thread was slow to stop.'), {
    'whole, p99': q.quantile(0.99, 'gc_safepoint_duration_seconds'),
    'time to reach it, p99': q.quantile(0.99, 'gc_time_to_safepoint_seconds'),
  }),
  graph(about('Safepoints by operation', 'percentunit', 'The share of time stopped, for GC or for anything else.'), {
    '{{operation}}': worstBy('operation', q.rate('gc_safepoint_operation_seconds_sum')),
  }),
];

const heap = [
  graph(about('Heap at phase', 'bytes', 'Bytes in use at each point of the last cycle. A leak lifts after_gc.'), {
    '{{at}} ({{generation}})': `max by (at, generation) (${q.of('gc_heap_at_phase_bytes', 'stat="used"')})`,
    limit: `max(${q.of('gc_heap_limit_bytes', 'limit="max"')})`,
  }),
  graph(about('Spaces', 'bytes', 'Bytes in use and committed in each space, at the time of the scrape.'), {
    '{{space}} used': `max by (space) (${q.of('gc_space_used_bytes')})`,
    '{{space}} capacity': `max by (space) (${q.of('gc_space_capacity_bytes')})`,
  }),
  graph(about('Regions', 'none', 'G1 regions of each type. Many humongous ones mean many large arrays.'), {
    '{{type}} {{at}}': `max by (type, at) (${q.of('gc_heap_regions')})`,
  }),
  graph(about('Evacuations', 'ops', 'Relocation phases each second. A failure means that no space was left.'), {
    '{{result}}': worstBy('result', q.rate('gc_relocations_total')),
  }),
];

const load = [
  graph(about('GC CPU and pause time', 'none', 'Cores. With N workers, CPU should be near N times pause time.'), {
    'GC CPU': worstBy('process', q.rate('gc_cpu_seconds_total')),
    paused: worstBy('process', pauseTime),
  }),
  graph(about('CPU throttling', 'percentunit', 'The share of quota periods in which the cgroup was throttled.'), {
    throttled: `max(${q.throttledShare()})`,
  }),
];

export const processView = board(
  {
    uid: 'gcmeter-process',
    title: 'GC / Process',
    description: 'Whether one program was frozen, for how long, and why. Of several replicas it shows the worst.',
  },
  {
    Now: now,
    'Minimum mutator utilization': utilization,
    'Pauses and phases': pauses,
    'Stalls and safepoints': waits,
    Heap: heap,
    'The collector or the container?': load,
  },
);
