// The list of processes.

/**
 * Paused ones come first and exited ones last; one that has no MMU might be the worst, and goes before the healthy.
 * @param {ProcessSummary} process
 */
function rankOf(process) {
  const paused = process.open_pause?.seconds ?? 0;
  const mmu = mmuOf(process, '10s') ?? mmuOf(process, '1s') ?? 0.9;
  return (hasExited(process) ? 2 : 0) + (paused > 0.1 ? -paused : mmu);
}

/** @param {ProcessSummary} process */
function listRow(process) {
  const { runtime, collector } = runtimeOf(process);
  const heap = heapOf(process);
  const gap = process.gaps.find(({ fix }) => fix) ?? process.gaps[0];
  return [
    [
      link(addressOf(process), process.process),
      ...badgesOf(process),
      gap && el('p.note', `Not measured: ${gap.what}. `, ...adviceOf(gap.fix)),
    ],
    process.pid,
    runtime,
    collector,
    ...['1s', '10s'].map((window) => {
      const ratio = mmuOf(process, window);
      return el(`span.toned.${mmuTone(ratio, window)}`, percent(ratio), meter(ratio));
    }),
    duration(longestPauseOf(process)),
    [bytes(heap.used), meter(heap.share, heap.tone)],
  ];
}

/** @param {ProcessSummary[]} processes */
function showList(processes) {
  const headings = [
    'Process',
    'Pid',
    'Runtime',
    'Collector',
    '>MMU 1 s',
    '>MMU 10 s',
    '>Longest pause',
    '>Heap after GC',
  ];
  fill('processes', table('', headings, [...processes].sort((a, b) => rankOf(a) - rankOf(b)).map(listRow)));
}

/** @param {GcReport['unwatched']} unwatched */
function showUnwatched(unwatched) {
  showCardOf('unwatched', unwatched.length > 0);
  fill(
    'unwatched',
    table(
      '',
      ['Process', 'Pid', 'Why'],
      unwatched.map(({ process, pid, reason }) => [process, pid, reason]),
    ),
  );
}
