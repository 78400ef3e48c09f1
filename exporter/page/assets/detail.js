// The figures and tables of one process.

/** @param {ProcessDetail} process */
function showHeading(process) {
  const { runtime, collector } = runtimeOf(process);
  const { observed, open_pause: pause, pid } = process;
  const facts = [
    runtime,
    collector,
    pid && `pid ${pid}`,
    observed && `${duration(observed.end - observed.begin)} observed`,
  ];
  fill('heading', el('h1', process.process, ...badgesOf(process)), el('p.note', present(facts).join(' · ')));
  // A banner for every brief pause would make the page jump.
  const lasting = pause && pause.seconds >= 0.5;
  fill(
    'paused',
    lasting && present([`In a GC pause for ${duration(pause.seconds)} so far`, describeEvent(pause)]).join(' · '),
  );
}

/** @param {ProcessDetail} process */
function showFigures(process) {
  const period = isRecorded(process) ? 'in the whole file' : `in the last ${duration(process.horizon_seconds)}`;
  const heap = heapOf(process);
  /** @type {(name: string, value: string, note: string, tone?: string) => HTMLElement} */
  const figure = (name, value, note, tone = '') =>
    el(
      `div.card.${tone}`,
      el('dt', name),
      el('dd.value', value),
      el('dd.note', value === UNKNOWN ? 'not known' : note),
    );
  /** @type {(name: string, metric: string, events: string) => HTMLElement} */
  const total = (name, metric, events) => {
    const all = process.distributions[metric];
    const count = all?.reduce((sum, series) => sum + series.count, 0);
    return figure(name, duration(all?.reduce((sum, series) => sum + series.sum, 0)), `in ${whole(count)} ${events}`);
  };
  fill(
    'figures',
    ...['1s', '10s'].map((window) => {
      const ratio = mmuOf(process, window);
      return figure(`MMU ${window.replace('s', ' s')}`, percent(ratio), period, mmuTone(ratio, window));
    }),
    figure('Longest pause', duration(longestPauseOf(process)), period),
    total('Time paused', 'gc_pause_duration_seconds', 'pauses'),
    total('Time stalled', 'gc_stall_duration_seconds', 'stalls'),
    figure(
      'Heap after GC',
      bytes(heap.used),
      heap.limit ? `of ${bytes(heap.limit)}` : 'at the last collection',
      heap.tone,
    ),
  );
}

/** @param {ProcessDetail} process */
function showFindings({ findings }) {
  const items = findings.map(({ headline, evidence }) => el('li.warn', el('strong', `${headline}. `), evidence));
  fill('findings', ...items, items.length === 0 && el('li.good', 'Nothing stands out in what is measured.'));
}

/** @param {ProcessDetail} process */
function showLongestPauses(process) {
  const rows = process.longest_pauses.map((pause) => [
    momentLink(process, spanOf(pause), clock(process, pause.begin)),
    [duration(pause.seconds), meter(pause.seconds / process.longest_pauses[0].seconds, 'bad')],
    phaseOf(pause),
    pause.cause,
    pause.gc_id?.toString(),
    [...(pause.subphases ?? [])]
      .sort((a, b) => b.seconds - a.seconds)
      .filter(({ seconds }) => seconds >= pause.seconds / 100)
      .slice(0, 4)
      .map(({ subphase, seconds }) => `${subphase} ${duration(seconds)}`)
      .join(', '),
  ]);
  showCardOf('longest', rows.length > 0);
  fill('longest', table('', ['Began', '>Length', 'Phase', 'Cause', '>GC id', 'Sub-phases'], rows));
}

/** @type {(samples: Sample[], label: string) => string[]} */
const valuesOfLabel = (samples, label) => [...new Set(samples.map(({ labels }) => labels[label]))];

/** @param {ProcessDetail} process */
function showHeap(process) {
  const metric = 'gc_heap_at_phase_bytes';
  const order = ['before_gc', 'mark_start', 'mark_end', 'relocate_start', 'relocate_end', 'after_gc'];
  const cells = process.metrics[metric] ?? [];
  const tables = valuesOfLabel(cells, 'generation').map((generation) => {
    const own = cells.filter(({ labels }) => labels.generation === generation);
    const points = order.filter((at) => valuesOfLabel(own, 'at').includes(at));
    const age = metricOf(process, 'gc_heap_at_phase_age_seconds', { generation });
    const cycle = `${generation === 'all' ? 'Whole heap' : `The ${generation} generation`} at its last collection`;
    return table(
      age === undefined || isRecorded(process) ? cycle : `${cycle}, ${duration(age)} ago`,
      ['', ...points.map((at) => `>${at}`)],
      valuesOfLabel(own, 'stat').map((stat) => [
        stat,
        ...points.map((at) => bytes(metricOf(process, metric, { at, stat, generation }))),
      ]),
    );
  });
  const spaces = (process.metrics.gc_space_capacity_bytes ?? []).map(({ labels }) => [
    labels.space,
    labels.generation,
    ...['used', 'capacity', 'max'].map((stat) => bytes(metricOf(process, `gc_space_${stat}_bytes`, labels))),
  ]);
  showCardOf('spaces', tables.length + spaces.length > 0);
  fill('heap-table', ...tables);
  fill('spaces', table('Spaces', ['Space', 'Generation', '>Used', '>Capacity', '>Maximum'], spaces));
}

/** @param {ProcessDetail} process */
function showHistory(process) {
  const rows = process.history
    .filter(({ total }) => total?.max)
    .sort((a, b) => Number(a.group === 'subphase') - Number(b.group === 'subphase'))
    .map(({ group, name, unit, per_second, last_10s, last_10m, last_10h, total }) => {
      const format = unit === 'seconds' ? duration : unit.startsWith('bytes') ? bytes : whole;
      const per = per_second || unit.endsWith('_per_second') ? '/s' : '';
      return [
        [el('span.note', `${group} `), name],
        whole(total?.count),
        ...[last_10s, last_10m, last_10h, total].map((tally) =>
          tally ? `${format(tally.mean)}${per} / ${tally.max_is_bound ? '≤ ' : ''}${format(tally.max)}${per}` : UNKNOWN,
        ),
      ];
    });
  showCardOf('history', rows.length > 0);
  fill(
    'history',
    table('', ['Mean / maximum of', '>Count', '>Last 10 s', '>Last 10 min', '>Last 10 h', '>Total'], rows),
  );
}

/** @param {ProcessDetail} process */
function showCoverage(process) {
  showCardOf('gaps', process.gaps.length > 0);
  fill(
    'gaps',
    ...process.gaps.map(({ what, why, fix }) => el('p', el('strong', what), `: ${why}. `, ...adviceOf(fix))),
  );

  const sources = (process.metrics.gc_source_up ?? []).map(({ labels, value }) => {
    const late = metricOf(process, 'gc_source_late', labels);
    return `${labels.source} ${value === 0 ? 'failing' : late ? 'late' : 'up'}`;
  });
  const losses = Object.entries({
    gc_events_lost_total: 'events lost',
    gc_log_unparsed_lines_total: 'lines not understood',
    gc_pauses_estimated_total: 'pauses estimated',
  }).map(([metric, name]) => {
    const count = process.metrics[metric]?.reduce((sum, { value }) => sum + value, 0);
    return count !== undefined && `${whole(count)} ${name}`;
  });
  const age = metricOf(process, 'gc_last_event_age_seconds');
  const lastEvent = !isRecorded(process) && (age === undefined ? 'no event yet' : `last event ${duration(age)} ago`);
  fill('sources', present([...sources, lastEvent, ...losses]).join(' · '));
}
