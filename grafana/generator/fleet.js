import * as common from '@grafana/grafana-foundation-sdk/common';
import { PromQueryFormat } from '@grafana/grafana-foundation-sdk/prometheus';
import * as table from '@grafana/grafana-foundation-sdk/table';

import { board, DATASOURCE, figure, graph, NOT_MEASURED, STEPS, target, thresholds } from './panels.js';
import { Queries, TARGETS, worstBy } from './promql.js';

const q = new Queries(`${TARGETS}, process=~"$process"`);
const KEY = 'instance, process';
const LEGEND = '{{process}} on {{instance}}';
const running = `${q.of('gc_process_up')} == 1`;

const mmu = {
  title: 'MMU 10s',
  description: 'The least share of any ten seconds in which the application could run, on the worse basis.',
  unit: 'percentunit',
  steps: STEPS.mmu,
  expression: `min by (${KEY}) (${q.lowestMmu('window="10s"')})`,
};
const measures = [
  mmu,
  {
    title: 'Longest pause',
    description: 'The longest recent GC pause, a running one included.',
    unit: 's',
    steps: STEPS.pause,
    expression: `max by (${KEY}) (${q.longestPause()})`,
  },
  {
    title: 'Time paused',
    description: 'The share of time spent in stop-the-world GC pauses.',
    unit: 'percentunit',
    steps: STEPS.share,
    expression: worstBy(KEY, q.histogramRate('sum', 'gc_pause_duration_seconds')),
  },
  {
    title: 'Time stalled',
    description: 'Time that threads waited for the collector. It is summed over threads, so it can pass 100%.',
    unit: 'percentunit',
    steps: STEPS.share,
    expression: worstBy(KEY, q.histogramRate('sum', 'gc_stall_duration_seconds')),
  },
  {
    title: 'Heap after GC',
    description: "What the last collection left, as a share of the heap's maximum or the cgroup's memory limit.",
    unit: 'percentunit',
    steps: STEPS.heap,
    expression: `max by (${KEY}) (${q.heapShareOfLimit()})`,
  },
  {
    title: 'Allocation rate',
    description: 'Bytes that the application allocates each second.',
    unit: 'binBps',
    steps: STEPS.plain,
    expression: `max by (${KEY}) (${q.rate('gc_allocated_bytes_total')})`,
  },
];

function ranking() {
  const queries = measures.map(({ expression }, index) =>
    target(expression, index).instant().format(PromQueryFormat.Table),
  );
  const renameByName = Object.fromEntries(
    queries.map((query, index) => [`Value #${query.build().refId}`, measures[index].title]),
  );
  const row = 'var-process=${__data.fields.process:percentencode}&var-instance=${__data.fields.instance:percentencode}';
  const links = ['process', 'allocation'].map((view) => ({
    title: `Open the ${view} view`,
    url: `/d/gcmeter-${view}?${row}&\${datasource:queryparam}&\${__url_time_range}`,
  }));
  const panel = new table.PanelBuilder()
    .title('Processes, worst first')
    .description('Sorted by MMU. Processes that share a name on one host show as the worst of them. Click a name.')
    .datasource(DATASOURCE)
    .targets(queries)
    .withTransformation({ id: 'merge', options: {} })
    .withTransformation({ id: 'organize', options: { excludeByName: { Time: true }, renameByName } })
    .sortBy([new common.TableSortByFieldStateBuilder().displayName(mmu.title).desc(false)])
    .noValue(NOT_MEASURED)
    .overrideByName('process', [{ id: 'links', value: links }])
    .span(24)
    .height(10);
  for (const { title, unit, steps } of measures) {
    panel.overrideByName(title, [
      { id: 'unit', value: unit },
      { id: 'thresholds', value: thresholds(steps).build() },
      { id: 'custom.cellOptions', value: { type: common.TableCellDisplayMode.ColorText } },
    ]);
  }
  return panel;
}

/** @type {[title: string, description: string, expression: string][]} */
const troubles = [
  [
    'Paused now',
    'Processes that have been in one GC pause for more than a second.',
    `sum(${q.of('gc_pause_in_progress_seconds')} > bool 1)`,
  ],
  [
    'Low MMU',
    'Processes that recently could run for less than half of ten seconds.',
    `sum(min without (basis) (${q.of('gc_mmu_ratio', 'window="10s"')}) < bool 0.5)`,
  ],
  [
    'No MMU',
    'Running processes whose pauses gcmeter cannot see. `gcmeter doctor` says what to add.',
    `count(${running} unless ignoring (window, basis) ${q.of('gc_mmu_ratio')}) or 0 * count(${running})`,
  ],
  [
    'Failing sources',
    'Sources that cannot be read. Their figures stand as they last did.',
    `sum(1 - ${q.of('gc_source_up')})`,
  ],
  [
    'Not watched',
    'Processes that gcmeter may not read, or that are past --process.max.',
    `sum(gcmeter_processes{${TARGETS}, state=~"denied|over_limit"})`,
  ],
];

export const fleet = board(
  {
    uid: 'gcmeter-fleet',
    title: 'GC / Fleet',
    description: 'Which processes suffer most from their garbage collectors.',
    manyProcesses: true,
  },
  {
    Now: [
      figure(
        { title: 'Processes', description: 'Running processes that gcmeter watches.', unit: 'none' },
        `sum(${q.of('gc_process_up')})`,
      ),
      ...troubles.map(([title, description, count]) => figure({ title, description, unit: 'none' }, count, STEPS.none)),
      ranking(),
    ],
    'The ten worst at each moment': measures.map((measure) =>
      graph(measure, { [LEGEND]: `${measure === mmu ? 'bottomk' : 'topk'}(10, ${measure.expression})` }),
    ),
  },
);
