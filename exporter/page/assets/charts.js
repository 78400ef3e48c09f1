// What all charts share, and the two that stand alone: the MMU curve and the distributions.
// dygraphs writes labels as markup, so it is given only numbers, never a name.

// Its legend sets a style attribute, which the content security policy forbids.
const dygraphs = /** @type {any} */ (Dygraph);
dygraphs.PLUGINS = dygraphs.PLUGINS.filter((/** @type {unknown} */ plugin) => plugin !== dygraphs.Plugins.Legend);

/** @param {string} name Of a colour in page.css. */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** @type {WeakMap<HTMLElement, Chart>} */
const charts = new WeakMap();

/**
 * Draws in a visible element, or draws again there.
 * @param {HTMLElement} node
 * @param {(number | null)[][]} rows Each is an x and then a y for every colour.
 * @param {string[]} colours
 * @param {ChartOptions} options
 */
function draw(node, rows, colours, options) {
  const all = {
    labels: ['x', ...colours.map((_, i) => `y${i}`)],
    colors: colours.map(colour),
    axisLineColor: colour('line'),
    gridLineColor: colour('line'),
    gridLineWidth: 1,
    axisLabelFontSize: 11,
    strokeWidth: 2,
    interactionModel: {},
    ...options,
  };
  const file = /** @type {number[][]} */ (rows);
  const chart = charts.get(node) ?? new Dygraph(node, file, all);
  if (charts.has(node)) {
    chart.resize();
    chart.updateOptions({ ...all, file });
  }
  charts.set(node, chart);
  return chart;
}

/** @type {(values: number[], label: (value: number) => string) => () => {v: number, label: string}[]} */
const ticksAt = (values, label) => () => values.map((v) => ({ v, label: label(v) }));

/** @type {Record<Basis, string>} */
const BASIS_COLOURS = { pauses: 'heap', all: 'stall' };

/** @type {(process: ProcessDetail, scope: Scope) => void} */
function showMmu(process, scope) {
  const points = process.mmu.pauses ?? process.mmu.all ?? [];
  const rows = points
    .map(({ seconds }, i) => ({ seconds, worst: BASES.map((basis) => process.mmu[basis]?.[i][scope]) }))
    .filter(({ worst }) => worst.some(Boolean));
  showCardOf('mmu-chart', rows.length > 0);
  if (rows.length === 0) return;

  const curve = rows.map(({ seconds, worst }) => [
    Math.log10(seconds),
    ...worst.map((window) => window?.ratio ?? null),
  ]);
  const windows = [0.002, 0.01, 0.1, 1, 10].map(Math.log10);
  draw(byId('mmu-chart'), curve, Object.values(BASIS_COLOURS), {
    dateWindow: [windows[0] - 0.08, 1.15],
    valueRange: [-0.02, 1.04],
    drawPoints: true,
    pointSize: 3,
    series: { y1: { strokePattern: [6, 4] } },
    axes: {
      x: { ticker: ticksAt(windows, (power) => duration(10 ** power)) },
      y: { ticker: ticksAt([0, 0.25, 0.5, 0.75, 1], (ratio) => `${ratio * 100}%`), axisLabelWidth: 36 },
    },
  });

  const headings = [
    'Window',
    ['>', swatch(BASIS_COLOURS.pauses), 'GC pauses'],
    ['>', swatch(BASIS_COLOURS.all), 'With safepoints, stalls'],
  ];
  const cells = rows.map(({ seconds, worst }) => [
    duration(seconds),
    ...worst.map((window) => (window ? momentLink(process, window, percent(window.ratio)) : 'not measured')),
  ]);
  fill('worst-windows', table('Worst windows', headings, cells));
}

const TYPE_COLOURS = ['heap', 'stall', 'concurrent', 'safepoint', 'pause', 'cycle', 'good', 'text'];

/**
 * The share of each type's requests in each power of two.
 * @param {HTMLElement} node
 * @param {Distribution[]} types
 * @param {string[]} colours
 * @param {(value: number) => string} format
 * @param {number} base Ticks stand at its powers.
 */
function drawDistribution(node, types, colours, format, base) {
  const shares = types.map(({ buckets = [], count }) => {
    const byPower = new Map();
    for (const [bound, inBucket] of buckets.filter(([bound]) => bound > 0)) {
      const power = Math.ceil(Math.log2(bound));
      byPower.set(power, (byPower.get(power) ?? 0) + inBucket / count);
    }
    return byPower;
  });
  const powers = shares.flatMap((byPower) => [...byPower.keys()]);
  node.hidden = powers.length === 0;
  if (node.hidden) return;

  const [low, high] = [Math.min(...powers) - 2, Math.max(...powers) + 1];
  const steps = Array.from({ length: high - low + 1 }, (_, i) => low + i);
  const ticks = [...new Set(steps.map((power) => Math.ceil(power / Math.log2(base)) * Math.log2(base)))];
  const rows = steps.map((power) => [power, ...shares.map((byPower) => byPower.get(power + 1) ?? 0)]);
  draw(node, rows, colours, {
    stepPlot: true,
    fillGraph: true,
    fillAlpha: 0.2,
    strokeWidth: 1.5,
    valueRange: [0, 1.08],
    axes: {
      x: { ticker: ticksAt(ticks, (power) => format(2 ** power)) },
      y: { ticker: ticksAt([0, 0.5, 1], (share) => `${share * 100}%`), axisLabelWidth: 36 },
    },
  });
}

/** @param {ProcessDetail} process */
function showAllocation(process) {
  const kinds = [
    { id: 'size', title: 'Size', metric: 'gc_allocation_size_bytes', format: bytes, base: 16 },
    { id: 'latency', title: 'Latency', metric: 'gc_allocation_latency_seconds', format: duration, base: 10 },
  ].map((kind) => ({ ...kind, types: process.distributions[kind.metric]?.filter(({ count }) => count > 0) ?? [] }));
  const measured = kinds.some(({ types }) => types.length > 0);
  showCardOf('size', measured || (!isRecorded(process) && runtimeOf(process).runtime.startsWith('hotspot')));
  byId('no-requests').hidden = measured;

  const names = [...new Set(kinds.flatMap(({ types }) => types.map(({ labels }) => labels.request_type)))];
  for (const { id, title, types, format, base } of kinds) {
    const colours = types.map(({ labels }) => TYPE_COLOURS[names.indexOf(labels.request_type) % TYPE_COLOURS.length]);
    drawDistribution(byId(`${id}-chart`), types, colours, format, base);
    const rows = types.map(({ labels, count, sum, p50, p99 }, i) => [
      [swatch(colours[i]), labels.request_type],
      whole(count),
      ...[sum, sum / count, p50, p99].map(format),
    ]);
    fill(id, table(title, ['Request type', '>Requests', '>Total', '>Mean', '>Median ≤', '>p99 ≤'], rows));
  }
}
