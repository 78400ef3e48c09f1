// The few kinds of panel and the frame that all dashboards are made of.
import * as bargauge from '@grafana/grafana-foundation-sdk/bargauge';
import * as common from '@grafana/grafana-foundation-sdk/common';
import * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';
import * as heatmap from '@grafana/grafana-foundation-sdk/heatmap';
import * as prometheus from '@grafana/grafana-foundation-sdk/prometheus';
import * as stat from '@grafana/grafana-foundation-sdk/stat';
import * as timeseries from '@grafana/grafana-foundation-sdk/timeseries';

import { TARGETS } from './promql.js';

/** @typedef {{title: string, description: string, unit: string}} Heading */
/** @typedef {[color: string, from: number | null][]} Steps */

export const DATASOURCE = { type: 'prometheus', uid: '${datasource}' };
export const NOT_MEASURED = 'not measured';

/** @type {Record<'mmu' | 'pause' | 'share' | 'heap' | 'none' | 'plain', Steps>} */
export const STEPS = {
  mmu: [
    ['red', null],
    ['orange', 0.5],
    ['green', 0.9],
  ],
  pause: [
    ['green', null],
    ['orange', 0.5],
    ['red', 5],
  ],
  share: [
    ['green', null],
    ['orange', 0.05],
    ['red', 0.1],
  ],
  heap: [
    ['green', null],
    ['orange', 0.75],
    ['red', 0.9],
  ],
  none: [
    ['green', null],
    ['red', 1],
  ],
  plain: [['text', null]],
};

/** @type {(title: string, unit: string, description: string) => Heading} */
export const about = (title, unit, description) => ({ title, unit, description });

/** @param {Steps} steps */
export function thresholds(steps) {
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps(steps.map(([color, value]) => ({ color, value })));
}

/** @param {string} expression */
export function target(expression, index = 0) {
  return new prometheus.DataqueryBuilder()
    .datasource(DATASOURCE)
    .expr(expression)
    .refId(String.fromCharCode('A'.charCodeAt(0) + index));
}

/** @param {Record<string, string>} queries By legend. */
function targets(queries) {
  return Object.entries(queries).map(([legend, expression], index) => target(expression, index).legendFormat(legend));
}

/**
 * @template {timeseries.PanelBuilder | stat.PanelBuilder | heatmap.PanelBuilder | bargauge.PanelBuilder} Builder
 * @param {Builder} builder
 * @param {Heading} heading
 */
function headed(builder, { title, description, unit }) {
  builder.title(title).description(description).unit(unit).datasource(DATASOURCE).noValue(NOT_MEASURED);
  builder.span(12).height(8);
  return builder;
}

const lastValue = () => new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']).values(false);

/**
 * @param {Heading} heading
 * @param {Record<string, string>} queries By legend.
 */
export function graph(heading, queries, { exemplars = false } = {}) {
  return headed(new timeseries.PanelBuilder(), heading)
    .targets(targets(queries).map((query) => query.range().exemplar(exemplars)))
    .min(0)
    .fillOpacity(8)
    .showPoints(common.VisibilityMode.Never)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .tooltip(
      new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi).sort(common.SortOrder.Descending),
    );
}

/**
 * @param {Heading} heading
 * @param {string} expression
 */
export function figure(heading, expression, steps = STEPS.plain) {
  return headed(new stat.PanelBuilder(), heading)
    .withTarget(target(expression).instant())
    .reduceOptions(lastValue())
    .graphMode(common.BigValueGraphMode.None)
    .thresholds(thresholds(steps))
    .span(4)
    .height(4);
}

/**
 * @param {Heading} heading
 * @param {Record<string, string>} queries By legend, in the order of the bars.
 */
export function bars(heading, queries, steps = STEPS.plain) {
  return headed(new bargauge.PanelBuilder(), heading)
    .targets(targets(queries).map((query) => query.instant()))
    .reduceOptions(lastValue())
    .orientation(common.VizOrientation.Vertical)
    .displayMode(common.BarGaugeDisplayMode.Basic)
    .thresholds(thresholds(steps))
    .min(0);
}

/**
 * @param {Heading} heading Its unit is that of the buckets.
 * @param {string} buckets
 */
export function heatMap(heading, buckets) {
  return headed(new heatmap.PanelBuilder(), { ...heading, unit: 'ops' })
    .withTarget(target(buckets).range().format(prometheus.PromQueryFormat.Heatmap).legendFormat('{{le}}'))
    .calculate(false)
    .maxDataPoints(120)
    .yAxis(new heatmap.YAxisConfigBuilder().unit(heading.unit))
    .color(
      new heatmap.HeatmapColorOptionsBuilder()
        .mode(heatmap.HeatmapColorMode.Scheme)
        .scheme('Oranges')
        .scale(heatmap.HeatmapColorScale.Exponential)
        .exponent(0.5)
        .steps(64),
    );
}

/**
 * @param {string} label
 * @param {string} series
 */
export function variable(label, series) {
  return new dashboard.QueryVariableBuilder(label)
    .datasource(DATASOURCE)
    .query(`label_values(${series}, ${label})`)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc);
}

/** @param {dashboard.QueryVariableBuilder} builder */
export function anyOf(builder) {
  return builder.multi(true).includeAll(true).current({ text: 'All', value: '$__all' });
}

/**
 * @param {{uid: string, title: string, description: string, manyProcesses?: boolean}} about
 * @param {Record<string, import('@grafana/grafana-foundation-sdk/cog').Builder<dashboard.Panel>[]>} rows By title.
 */
export function board({ uid, title, description, manyProcesses }, rows) {
  const processes = variable('process', `gc_process_up{${TARGETS}}`);
  const builder = new dashboard.DashboardBuilder(title)
    .uid(uid)
    .description(description)
    .tags(['gcmeter'])
    .time({ from: 'now-1h', to: 'now' })
    .refresh('30s')
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(
      new dashboard.DashboardLinkBuilder('gcmeter')
        .type(dashboard.DashboardLinkType.Dashboards)
        .tags(['gcmeter'])
        .includeVars(true)
        .keepTime(true),
    )
    .withVariable(new dashboard.DatasourceVariableBuilder('datasource').label('data source').type('prometheus'))
    .withVariable(anyOf(variable('job', 'gcmeter_build_info')).allValue('.+'))
    .withVariable(anyOf(variable('instance', 'gc_process_up{job=~"$job"}')).allValue('.+'))
    .withVariable(manyProcesses ? anyOf(processes).allValue('.+') : processes);
  for (const [name, panels] of Object.entries(rows)) {
    builder.withRow(new dashboard.RowBuilder(name));
    for (const panel of panels) builder.withPanel(panel);
  }
  return builder;
}
