// Reads figures out of one process's JSON, and names places on the page.

/** @type {Basis[]} */
const BASES = ['pauses', 'all'];

/** @type {(process: ProcessSummary, metric: string, labels?: Labels) => number | undefined} */
const metricOf = (process, metric, labels = {}) =>
  process.metrics[metric]?.find((sample) =>
    Object.entries(labels).every(([name, value]) => sample.labels[name] === value),
  )?.value;

/** @param {ProcessSummary} process */
const isRecorded = (process) => metricOf(process, 'gc_process_up') === undefined;

/** @param {ProcessSummary} process */
const hasExited = (process) => metricOf(process, 'gc_process_up') === 0;

/**
 * On the worse basis: over the horizon for a live process, and over all of a file.
 * @param {ProcessSummary} process
 * @param {string} window
 */
function mmuOf(process, window) {
  const metric = isRecorded(process) ? 'gc_mmu_lifetime_ratio' : 'gc_mmu_ratio';
  const ratios = BASES.flatMap((basis) => metricOf(process, metric, { window, basis }) ?? []);
  return ratios.length > 0 ? Math.min(...ratios) : undefined;
}

/**
 * Over the horizon, or over all of a file, even one without time stamps.
 * @param {ProcessSummary | ProcessDetail} process
 */
function longestPauseOf(process) {
  if (!isRecorded(process) || !('history' in process)) return metricOf(process, 'gc_pause_max_seconds');
  const longest = process.history.flatMap(({ group, total }) => (group === 'pause' && total ? total.max : []));
  return longest.length > 0 ? Math.max(...longest) : undefined;
}

/** @param {ProcessSummary} process */
function heapOf(process) {
  const used = metricOf(process, 'gc_heap_at_phase_bytes', { at: 'after_gc', stat: 'used', generation: 'all' });
  const limit = metricOf(process, 'gc_heap_limit_bytes', { limit: 'max' });
  const share = used !== undefined && limit ? used / limit : undefined;
  return { used, limit, share, tone: (share ?? 0) > 0.9 ? 'bad' : (share ?? 0) > 0.75 ? 'warn' : '' };
}

/**
 * Against the default objectives: half of a second, and 90% of ten.
 * @param {number | undefined} ratio
 * @param {string} window
 */
function mmuTone(ratio, window) {
  if (ratio === undefined) return '';
  const [bad, warn] = window === '10s' ? [0.5, 0.9] : [0.1, 0.5];
  return ratio < bad ? 'bad' : ratio < warn ? 'warn' : 'good';
}

/** @param {ProcessSummary} process */
function runtimeOf(process) {
  const { runtime, runtime_version, collector } = process.metrics.gc_process_info?.[0]?.labels ?? {};
  return { runtime: [runtime, runtime_version].filter(Boolean).join(' '), collector };
}

/** @param {ProcessSummary} process */
function badgesOf(process) {
  const failing = process.metrics.gc_source_up?.some((source) => source.value === 0);
  return [
    process.open_pause && el('span.badge.bad', 'paused now'),
    hasExited(process) && el('span.badge', 'exited'),
    (failing || process.gaps.length > 0) && el('span.badge.warn', 'partly measured'),
  ];
}

/**
 * As api/processes takes it: a log that is followed without its process goes by name. One file can hold several runs.
 * @param {ProcessSummary & {run?: number}} process
 */
const identityOf = ({ pid, process, run }) =>
  new URLSearchParams(run ? { run: String(run) } : { pid: pid || process }).toString();

/** @type {(process: ProcessSummary, view?: Span) => string} */
const addressOf = (process, view) =>
  `#${identityOf(process)}${view ? `&from=${view.begin.toFixed(6)}&to=${view.end.toFixed(6)}` : ''}`;

/**
 * A link into the timeline, with some time on either side.
 * @type {(process: ProcessSummary, span: Span, text: string) => HTMLElement}
 */
function momentLink(process, { begin, end }, text) {
  const margin = Math.max((end - begin) / 2, 0.002);
  return link(addressOf(process, { begin: begin - margin, end: end + margin }), text);
}

/** @param {GcEvent} event */
const spanOf = ({ begin, seconds }) => ({ begin, end: begin + seconds });

/** @param {GcEvent} event */
const phaseOf = ({ phase, generation }) =>
  generation && generation !== 'all' && generation !== phase ? `${phase} (${generation})` : phase;

/** @param {GcEvent} event */
const describeEvent = (event) =>
  present([phaseOf(event), event.cause, event.gc_id !== undefined && `GC ${event.gc_id}`]).join(' · ');

/**
 * A sentence, with its flags set as code.
 * @param {string} fix
 */
const adviceOf = (fix) =>
  fix
    ? ['To mend it, ', ...fix.split(/((?<=^| )-\S*[^\s,])/).map((part, i) => (i % 2 ? el('code', part) : part)), '.']
    : [];
