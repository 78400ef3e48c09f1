// Chooses the view from the address's fragment. A report holds its data; the live page asks for it again and again.

const REFRESH_MS = 2000;
const embedded = byId('report').textContent;
const scopeChoice = /** @type {HTMLSelectElement} */ (byId('scope'));

/** @type {GcReport['processes'] | undefined} */
let processes = embedded ? JSON.parse(embedded).processes : undefined;
processes?.forEach((process, index) => Object.assign(process, { run: index + 1 }));
/** @type {ProcessDetail | undefined} */
let shown;
let frozen = false;
let latestRequest = 0;
let nextRefresh = 0;

const timeline = new Timeline((view) => {
  if (!shown) return;
  history.replaceState(null, '', addressOf(shown, view));
  timeline.show(shown, view);
});

function place() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const [begin, end] = ['from', 'to'].map((name) => parseFloat(fragment.get(name) ?? ''));
  fragment.delete('from');
  fragment.delete('to');
  return {
    identity: fragment.toString(),
    view: Number.isFinite(end - begin) && end > begin ? { begin, end } : undefined,
  };
}

/**
 * The process that the address names, or the only one.
 * @param {GcReport['processes']} among
 */
const chosen = (among) =>
  among.length === 1 ? among[0] : among.find((process) => identityOf(process) === place().identity);

function render() {
  if (!processes) return;
  const process = chosen(processes);
  shown = process && 'timeline' in process ? /** @type {ProcessDetail} */ (process) : undefined;
  byId('empty').hidden = processes.length > 0;
  byId('list').hidden = processes.length === 0 || Boolean(shown);
  byId('process').hidden = !shown;
  fill('crumb', shown?.process);
  document.title = shown ? `${shown.process} · gcmeter` : 'gcmeter';
  if (!shown) return showList(processes);

  scopeChoice.hidden = isRecorded(shown);
  scopeChoice.options[0].text = `Last ${duration(shown.horizon_seconds)}`;
  showHeading(shown);
  showFigures(shown);
  showFindings(shown);
  timeline.show(shown, place().identity === identityOf(shown) ? place().view : undefined);
  showMmu(shown, isRecorded(shown) ? 'lifetime' : /** @type {Scope} */ (scopeChoice.value));
  showLongestPauses(shown);
  showHeap(shown);
  showAllocation(shown);
  showHistory(shown);
  showCoverage(shown);
}

/** @type {(text: string, tone?: string) => void} */
function setState(text, tone = '') {
  fill('state', text);
  byId('state').className = tone;
}

/** @type {(query: string) => Promise<GcReport>} */
async function ask(query) {
  // Not from the document's URL, which fetch() refuses when it holds a password.
  const reply = await fetch(new URL(`api/processes${query}`, location.origin + location.pathname), {
    cache: 'no-store',
  });
  if (!reply.ok) throw new Error(`gcmeter answered ${reply.status}`);
  return reply.json();
}

async function refresh() {
  clearTimeout(nextRefresh);
  const request = ++latestRequest;
  try {
    const { processes: all, unwatched } = await ask('');
    const process = chosen(all);
    const [detail] = process ? (await ask(`?${identityOf(process)}`)).processes : [];
    if (request !== latestRequest) return;
    processes = all.map((other) => (other === process && detail ? detail : other));
    showUnwatched(unwatched);
    setState(frozen ? 'frozen' : '● live', frozen ? '' : 'good');
  } catch (error) {
    setState(`Out of date: ${error instanceof TypeError ? 'gcmeter does not answer' : error}`, 'bad');
  }
  render();
  if (!frozen && !document.hidden && request === latestRequest) nextRefresh = setTimeout(refresh, REFRESH_MS);
}

addEventListener('hashchange', () => {
  const before = shown;
  render();
  if (!embedded && !shown) refresh();
  if (place().view && shown) {
    byId('timeline').scrollIntoView();
    byId('lanes').focus({ preventScroll: true });
  } else if (before !== shown) {
    scrollTo(0, 0);
  }
});
addEventListener('resize', render);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', render);
scopeChoice.addEventListener('change', render);

if (embedded) {
  setState('report');
  render();
} else {
  byId('freeze').hidden = false;
  byId('freeze').addEventListener('click', () => {
    frozen = !frozen;
    byId('freeze').ariaPressed = String(frozen);
    if (!frozen) return refresh();
    ++latestRequest;
    clearTimeout(nextRefresh);
    setState('frozen');
  });
  document.addEventListener('visibilitychange', () => document.hidden || frozen || refresh());
  refresh();
}
