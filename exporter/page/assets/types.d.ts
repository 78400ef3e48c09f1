// The JSON of exporter/report/json.cc. Durations are seconds; instants are seconds on the process's own clock.

type Labels = Record<string, string>;

interface Span {
  begin: number;
  end: number;
}

interface Sample {
  labels: Labels;
  value: number;
}

interface Distribution {
  labels: Labels;
  count: number;
  sum: number;
  p50?: number;
  p99?: number;
  buckets?: [upperBound: number, count: number][];
}

interface GcEvent {
  begin: number;
  seconds: number;
  phase?: string;
  generation?: string;
  cause?: string;
  gc_id?: number;
  merged?: { count: number; seconds: number };
  subphases?: { subphase: string; seconds: number }[];
}

interface WorstWindow extends Span {
  ratio: number;
}

type Basis = 'pauses' | 'all';
type Scope = 'recent' | 'lifetime';
type Lane = 'pause' | 'safepoint' | 'stall' | 'concurrent' | 'cycle';

interface MmuPoint {
  seconds: number;
  recent?: WorstWindow;
  lifetime?: WorstWindow;
}

interface Tally {
  count: number;
  mean: number;
  max: number;
  max_is_bound: boolean;
}

interface HistoryRow extends Record<'last_10s' | 'last_10m' | 'last_10h' | 'total', Tally | null> {
  group: string;
  name: string;
  unit: string;
  per_second: boolean;
}

// The longest of `count` neighbours, which took `total` together. `name` is an index into `names`.
type EventRow = [begin: number, seconds: number, name: number, gcId: number | null, count: number, total: number];

interface TimelineRows extends Record<Lane, EventRow[]> {
  names: Labels[]; // The phase, generation and cause of an event; the group and name of a trace.
  heap: [at: number, usedBefore: number, usedAfter: number, capacity: number | null][];
  traces: [at: number, name: number, value: number][];
}

interface ProcessSummary {
  process: string;
  pid: string; // Empty for a file.
  unix_origin?: number;
  observed?: Span;
  horizon_seconds: number;
  open_pause?: GcEvent;
  gaps: { what: string; why: string; fix: string }[];
  metrics: Record<string, Sample[] | undefined>; // Gauges and counters, by their names in /metrics.
}

interface ProcessDetail extends ProcessSummary {
  findings: { id: string; headline: string; evidence: string }[];
  mmu: Partial<Record<Basis, MmuPoint[]>>;
  distributions: Record<string, Distribution[] | undefined>; // Histograms and summaries.
  history: HistoryRow[];
  longest_pauses: GcEvent[];
  timeline: TimelineRows;
}

interface GcReport {
  processes: (ProcessSummary | ProcessDetail)[];
  unwatched: { process: string; pid: string; reason: string }[];
}

// The rest is the page's own.

type Child = Node | string | null | undefined | false;

declare const Dygraph: typeof import('dygraphs').default;
type Chart = import('dygraphs').default;
type ChartOptions = import('dygraphs').dygraphs.Options;
type Area = import('dygraphs').dygraphs.Area;
