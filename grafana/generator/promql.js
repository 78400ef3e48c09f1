// PromQL for the processes that a dashboard's variables select. Histograms are read in their native form or, failing
// that, their classic one. No query needs the recording rules.

export const TARGETS = 'job=~"$job", instance=~"$instance"';

export class Queries {
  /** @param {string} selection The label matchers of every query. */
  constructor(selection) {
    this.selection = selection;
  }

  /** @param {string} metric */
  of(metric, matchers = '') {
    return `${metric}{${[this.selection, matchers].filter(Boolean).join(', ')}}`;
  }

  /** @param {string} counter */
  rate(counter, matchers = '') {
    return `rate(${this.of(counter, matchers)}[$__rate_interval])`;
  }

  /**
   * @param {'sum' | 'count'} part
   * @param {string} histogram
   */
  histogramRate(part, histogram) {
    return `histogram_${part}(${this.rate(histogram)}) or ${this.rate(`${histogram}_${part}`)}`;
  }

  /**
   * @param {number} quantile
   * @param {string} histogram
   * @param {string} labels
   */
  quantile(quantile, histogram, labels = 'process') {
    const native = `sum by (${labels}) (${this.rate(histogram)})`;
    const classic = `sum by (${labels}, le) (${this.rate(`${histogram}_bucket`)})`;
    return `histogram_quantile(${quantile}, ${native}) or histogram_quantile(${quantile}, ${classic})`;
  }

  /** @param {string} histogram */
  buckets(histogram, matchers = '') {
    const native = `sum(${this.rate(histogram, matchers)})`;
    return `${native} or on () sum by (le) (${this.rate(`${histogram}_bucket`, matchers)})`;
  }

  /**
   * The least MMU since the last point of a graph, so that no dip falls between two points.
   * @param {string} matchers
   */
  lowestMmu(matchers) {
    return `min_over_time(${this.of('gc_mmu_ratio', matchers)}[$__rate_interval])`;
  }

  longestPause() {
    return `max_over_time(${this.of('gc_pause_max_seconds')}[$__rate_interval])`;
  }

  heapAfterGc() {
    return this.of('gc_heap_at_phase_bytes', 'at="after_gc", stat="used", generation="all"');
  }

  heapShareOfLimit() {
    const limits = `${this.of('gc_heap_limit_bytes', 'limit="max"')} or ${this.of('gc_cgroup_memory_limit_bytes')}`;
    return `max without (at, stat, generation) (${this.heapAfterGc()}) / min without (limit) (${limits})`;
  }

  throttledShare() {
    return `${this.rate('gc_cgroup_cpu_throttled_periods_total')} / ${this.rate('gc_cgroup_cpu_periods_total')}`;
  }
}

/**
 * Adds up within each process, then takes the worst process: the shares of two replicas must not be summed.
 * @param {string} labels
 * @param {string} expression
 */
export function worstBy(labels, expression) {
  const own = [...new Set([...labels.split(', '), 'instance', 'process', 'pid'])].join(', ');
  return `max by (${labels}) (sum by (${own}) (${expression}))`;
}

export const oneProcess = new Queries(`${TARGETS}, process="$process"`);
