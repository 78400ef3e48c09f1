// The timeline: a chart for each kind of event and one for the heap, all showing the same stretch of time.

/** @type {{lane: Lane, title: string, height: number, blocks?: boolean}[]} */
const LANES = [
  { lane: 'pause', title: 'Pauses', height: 88, blocks: true },
  { lane: 'safepoint', title: 'Safepoints', height: 56, blocks: true },
  { lane: 'stall', title: 'Stalls', height: 72, blocks: true },
  { lane: 'concurrent', title: 'Concurrent phases', height: 18 },
  { lane: 'cycle', title: 'Cycles', height: 18 },
];
const HINT =
  'Drag to zoom, shift-drag to move, double-click to show all. A bar is as high and as wide as its event is long.';
const TICK_STEPS = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900,
].concat([0.5, 1, 2, 3, 6, 12, 24, 48, 168, 720].map((hours) => hours * 3600));

/** @type {(timeline: TimelineRows, lane: Lane) => GcEvent[]} */
const eventsOf = (timeline, lane) =>
  timeline[lane].map(([begin, seconds, name, gcId, count, total]) => ({
    begin,
    seconds,
    gc_id: gcId ?? undefined,
    merged: count > 1 ? { count, seconds: total } : undefined,
    ...timeline.names[name],
  }));

/** @type {(events: GcEvent[], view: Span) => GcEvent[]} */
const eventsIn = (events, view) =>
  events.filter(({ begin, seconds }) => begin <= view.end && begin + seconds >= view.begin);

/** @param {GcEvent} event */
const describeMerged = ({ merged }) =>
  merged && `longest of ${whole(merged.count)} near it, ${duration(merged.seconds)} in all`;

class Timeline {
  /** @param {(view?: Span) => void} onMove Told of each zoom or move; of no view, to show all. */
  constructor(onMove) {
    this.onMove = onMove;
    this.view = { begin: 0, end: 1 };
    this.whole = this.view;
    this.nodes = Object.fromEntries(
      [...LANES, { lane: 'heap', height: 130 }, { lane: 'axis', height: 22 }].map(({ lane, height }) => {
        const node = el('div.lane');
        node.style.height = `${height}px`;
        node.dataset.lane = lane;
        return [lane, node];
      }),
    );
    const heapKey = [swatch('heap'), 'Heap after GC', swatch('cycle'), 'in use', swatch('line'), 'capacity'];
    byId('lanes').append(
      ...LANES.map(({ lane, title }) => el('div', el('p.lane-name', swatch(lane), title), this.nodes[lane])),
      el('div', el('p.lane-name', ...heapKey), this.nodes.heap),
      el('div', this.nodes.axis),
    );
    byId('lanes').addEventListener('keydown', (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.press(event.key)) event.preventDefault();
    });
    byId('lanes').addEventListener('mouseleave', () => fill('readout', HINT));
    for (const button of byId('controls').querySelectorAll('button')) {
      button.addEventListener('click', () => this.press(button.dataset.key ?? ''));
    }
    fill('readout', HINT);
  }

  /** @param {string} key */
  press(key) {
    /** @type {Record<string, [shift: number, scale: number] | undefined>} */
    const moves = {
      ArrowLeft: [-0.25, 1],
      ArrowRight: [0.25, 1],
      '+': [0, 0.5],
      '=': [0, 0.5],
      '-': [0, 2],
      0: [0, Infinity],
    };
    const move = moves[key];
    if (!move) return false;
    const length = this.view.end - this.view.begin;
    const middle = this.view.begin + length * (0.5 + move[0]);
    this.moveTo(middle - (length * move[1]) / 2, middle + (length * move[1]) / 2);
    return true;
  }

  /** @type {(begin: number, end: number) => void} */
  moveTo(begin, end) {
    const length = Math.max(end - begin, 1e-4);
    if (length >= (this.whole.end - this.whole.begin) * 0.999) return this.onMove();
    const inside = Math.min(Math.max(begin, this.whole.begin), this.whole.end - length);
    this.onMove({ begin: inside, end: inside + length });
  }

  /** @type {(process: ProcessDetail, view?: Span) => void} */
  show(process, view) {
    const { observed, timeline } = process;
    showCardOf('lanes', observed && observed.end > observed.begin);
    if (!observed || observed.end <= observed.begin) return;
    const margin = (observed.end - observed.begin) / 200; // So that the first and last events are not on the frame.
    this.whole = { begin: observed.begin - margin, end: observed.end + margin };
    this.view = view ?? this.whole;
    const ticks = this.ticks(process);

    const inView = [];
    for (const { lane, blocks } of LANES) {
      const open = lane === 'pause' && process.open_pause ? [process.open_pause] : [];
      const events = [...eventsOf(timeline, lane), ...open];
      if (!this.reveal(lane, events.length > 0 || (lane === 'pause' && 'pauses' in process.mmu))) continue;
      const visible = eventsIn(events, this.view);
      this.drawLane(process, lane, visible, ticks, blocks);
      if (blocks) inView.push(...visible.map((event) => ({ lane, event })));
    }
    if (this.reveal('heap', timeline.heap.length > 0)) this.drawHeap(process, ticks);
    this.chart('axis', this.edges(), ['line'], ticks, { plotter: () => {} }, { ticker: () => [] });

    const { begin, end } = view ?? observed;
    fill('span', `${clock(process, begin)} to ${clock(process, end)} · ${duration(end - begin)}`);
    fill('in-view', view && this.longestInView(process, inView));
  }

  /** @type {(lane: string, shown: boolean) => boolean} */
  reveal(lane, shown) {
    /** @type {HTMLElement} */ (this.nodes[lane].parentElement).hidden = !shown;
    return shown;
  }

  edges() {
    return [
      [this.view.begin, 0],
      [this.view.end, 0],
    ];
  }

  /**
   * At round times of day.
   * @param {ProcessDetail} process
   */
  ticks(process) {
    const { begin, end } = this.view;
    const least = ((end - begin) * 120) / Math.max(byId('lanes').clientWidth - 64, 120);
    const step = TICK_STEPS.find((candidate) => candidate >= least) ?? least;
    const origin = process.unix_origin;
    const local = origin === undefined ? 0 : origin - new Date((origin + begin) * 1000).getTimezoneOffset() * 60;
    const first = Math.ceil((begin + local) / step) * step - local;
    const times = Array.from({ length: Math.floor((end - first) / step) + 1 }, (_, i) => first + i * step);
    return ticksAt(times, (at) => clock(process, at, step));
  }

  /**
   * @param {string} lane
   * @param {(number | null)[][]} rows
   * @param {string[]} colours
   * @param {ReturnType<typeof ticksAt>} ticker
   * @param {ChartOptions} options
   * @param {import('dygraphs').dygraphs.PerAxisOptions} y
   */
  chart(lane, rows, colours, ticker, options, y) {
    const { mousedown, willDestroyContextMyself } = dygraphs.defaultInteractionModel;
    const chart = draw(this.nodes[lane], rows, colours, {
      dateWindow: [this.view.begin, this.view.end],
      highlightCircleSize: 0,
      interactionModel: { mousedown, willDestroyContextMyself, dblclick: () => this.onMove() },
      zoomCallback: () => queueMicrotask(() => this.moveTo(...chart.xAxisRange())),
      axes: { x: { ticker, drawAxis: lane === 'axis', axisLabelWidth: 110 }, y: { axisLabelWidth: 58, ...y } },
      ...options,
    });
    return chart;
  }

  /**
   * @param {ProcessDetail} process
   * @param {Lane} lane
   * @param {GcEvent[]} events
   * @param {ReturnType<typeof ticksAt>} ticks
   * @param {boolean} [blocks] Whether its bars have a height.
   */
  drawLane(process, lane, events, ticks, blocks) {
    const longest = Math.max(0, ...events.map(({ seconds }) => seconds));
    const top = (longest || 1) * 1.12;
    /** @param {{drawingContext: CanvasRenderingContext2D, dygraph: Chart, plotArea: Area}} plot */
    const plotter = ({ drawingContext: canvas, dygraph: chart, plotArea: area }) => {
      canvas.fillStyle = colour(lane);
      canvas.globalAlpha = blocks ? 0.9 : 0.65;
      for (const { begin, seconds } of events) {
        const [left, right] = [begin, begin + seconds].map((at) =>
          Math.min(Math.max(chart.toDomXCoord(at) ?? 0, area.x), area.x + area.w - 1),
        );
        const height = blocks ? Math.max((area.h * seconds) / top, 2) : area.h;
        canvas.fillRect(left, area.y + area.h - height, Math.max(right - left - 1, 1.5), height);
      }
      canvas.globalAlpha = 1;
    };
    const ticker = ticksAt(blocks && longest ? [longest] : [], duration);
    const chart = this.chart(lane, this.edges(), [lane], ticks, { plotter }, { valueRange: [0, top], ticker });

    this.nodes[lane].onmousemove = (mouse) => {
      const [x] = chart.eventToDomCoords(mouse);
      const near = { begin: chart.toDataXCoord(x - 4) ?? 0, end: chart.toDataXCoord(x + 4) ?? 0 };
      const [event] = eventsIn(events, near).sort((a, b) => b.seconds - a.seconds);
      const facts = event && [
        clock(process, event.begin),
        duration(event.seconds),
        describeEvent(event),
        describeMerged(event),
      ];
      fill('readout', facts ? present(facts).join(' · ') : HINT);
    };
  }

  /** @type {(process: ProcessDetail, ticks: ReturnType<typeof ticksAt>) => void} */
  drawHeap(process, ticks) {
    const heap = [...process.timeline.heap].sort(([a], [b]) => a - b);
    const rows = heap.flatMap(([at, before, after, capacity]) =>
      [before, after].map((used) => [at, capacity, used, after]),
    );
    const most = Math.max(1, ...rows.flatMap(([, ...sizes]) => sizes.map(Number)));
    const step = 2 ** Math.ceil(Math.log2(most / 4));
    this.chart(
      'heap',
      rows,
      ['line', 'cycle', 'heap'],
      ticks,
      {
        series: {
          y0: { drawPoints: false },
          y1: { strokeWidth: 0.75, drawPoints: false },
          y2: { fillGraph: true, strokeWidth: 1.5 },
        },
        drawPoints: heap.filter(([at]) => at >= this.view.begin && at <= this.view.end).length < 40,
        pointSize: 2,
        highlightCallback: (_event, _x, _points, row) => {
          const [at, before, after] = heap[Math.floor(row / 2)];
          fill('readout', `${clock(process, at)} · ${bytes(before)} before GC, ${bytes(after)} after`);
        },
      },
      {
        valueRange: [0, most * 1.1],
        ticker: ticksAt(
          [1, 2, 3, 4].map((i) => i * step),
          bytes,
        ),
      },
    );
  }

  /** @type {(process: ProcessDetail, events: {lane: Lane, event: GcEvent}[]) => Child} */
  longestInView(process, events) {
    const rows = events
      .sort((a, b) => b.event.seconds - a.event.seconds)
      .slice(0, 8)
      .map(({ lane, event }) => [
        momentLink(process, spanOf(event), clock(process, event.begin)),
        duration(event.seconds),
        [swatch(lane), lane],
        describeEvent(event),
        describeMerged(event),
      ]);
    const found = table('Longest in view', ['Began', '>Length', 'Kind', 'Phase and cause', ''], rows);
    return found ?? el('p.note', 'No pause, safepoint or stall is kept for this stretch.');
  }
}
