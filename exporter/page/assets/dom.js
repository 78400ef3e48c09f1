// Builds the page from nodes and text, never from markup: names come from the watched processes.

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} selector A tag and its classes, such as `span.badge.warn`.
 * @param {Child[]} children
 */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  node.append(...present(children));
  return node;
}

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * Replaces an element's content if it has changed, and keeps the keyboard's place in it.
 * @param {string} id
 * @param {Child[]} children
 */
function fill(id, ...children) {
  const container = byId(id);
  const fresh = /** @type {HTMLElement} */ (container.cloneNode());
  fresh.append(...present(children));
  if (fresh.isEqualNode(container)) return;
  const focused = [...container.querySelectorAll('a')].findIndex((anchor) => anchor === document.activeElement);
  container.replaceChildren(...fresh.childNodes);
  container.querySelectorAll('a')[focused]?.focus({ preventScroll: true });
}

/** @type {(id: string, shown: unknown) => void} */
function showCardOf(id, shown) {
  /** @type {HTMLElement} */ (byId(id).closest('.card')).hidden = !shown;
}

/** @type {(href: string, text: string) => HTMLElement} */
const link = (href, text) => Object.assign(el('a', text), { href });

/**
 * @param {string} caption
 * @param {(string | Child[])[]} headings One that starts with `>` heads a column of numbers.
 * @param {(Child | Child[])[][]} rows
 */
function table(caption, headings, rows) {
  if (rows.length === 0) return null;
  const parts = headings.map((heading) => [heading].flat());
  const isNumber = parts.map(([first]) => typeof first === 'string' && first.startsWith('>'));
  /** @type {(tag: string, cells: (Child | Child[])[]) => HTMLElement} */
  const row = (tag, cells) =>
    el('tr', ...cells.map((cell, i) => el(isNumber[i] ? `${tag}.number` : tag, ...[cell].flat())));
  const titles = parts.map(([first, ...rest], i) => [isNumber[i] ? String(first).slice(1) : first, ...rest]);
  return el(
    'table',
    caption && el('caption', caption),
    el('thead', row('th', titles)),
    el('tbody', ...rows.map((cells) => row('td', cells))),
  );
}

/** @param {string} name Of a colour in page.css. */
function swatch(name) {
  const node = el('span.swatch');
  node.style.background = `var(--${name})`;
  return node;
}

/** @param {number | undefined} share */
function meter(share, tone = '') {
  const bar = el('span');
  bar.style.width = `${100 * (share ?? 0)}%`;
  const node = el(`span.meter.${tone}`, bar);
  if (share === undefined) node.style.visibility = 'hidden';
  return node;
}
