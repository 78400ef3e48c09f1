// Figures as text, to three significant digits.

const UNKNOWN = '–';
const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

/** @type {(value: number | undefined, units: [size: number, name: string][]) => string} */
function scaled(value, units) {
  if (value === undefined) return UNKNOWN;
  if (value === 0) return '0';
  const [size, name] = units.findLast(([size]) => value >= size * 0.9995) ?? units[0];
  return `${threeDigits.format(value / size)} ${name}`;
}

/** @param {number | undefined} seconds */
const duration = (seconds) =>
  scaled(seconds, [
    [1e-9, 'ns'],
    [1e-6, 'µs'],
    [1e-3, 'ms'],
    [1, 's'],
    [60, 'min'],
    [3600, 'h'],
    [86400, 'd'],
  ]);

/** @param {number | undefined} count */
const bytes = (count) =>
  scaled(
    count,
    ['B', 'KiB', 'MiB', 'GiB', 'TiB'].map((name, i) => [1024 ** i, name]),
  );

/** @param {number | undefined} count */
const whole = (count) => count?.toLocaleString('en', { maximumFractionDigits: 1 }) ?? UNKNOWN;

/**
 * Only a perfect MMU reads 100%.
 * @param {number | undefined} ratio
 */
const percent = (ratio) =>
  ratio === undefined ? UNKNOWN : `${(ratio < 1 ? Math.min(100 * ratio, 99.9) : 100).toFixed(1)}%`;

/**
 * Local time where the process's clock is tied to the calendar; else seconds on that clock.
 * @param {ProcessSummary} process
 * @param {number} at
 * @param {number} step The finest difference worth showing, in seconds.
 */
function clock({ unix_origin, observed }, at, step = 0) {
  if (unix_origin === undefined) return `${at.toFixed(step < 1 ? 3 : 0)} s`;
  const severalDays = observed && observed.end - observed.begin > 86400;
  return new Date(Math.round((unix_origin + at) * 1000)).toLocaleString('en-GB', {
    ...(severalDays && { month: 'short', day: 'numeric' }),
    hour: '2-digit',
    minute: '2-digit',
    ...(step < 60 && { second: '2-digit' }),
    ...(step < 1 && { fractionalSecondDigits: 3 }),
  });
}
