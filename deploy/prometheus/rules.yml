# Recording rules and alerts for gcmeter. docs/alerts.md has the runbooks.
#
# `process:` series drop `pid` and keep the worst of the processes that share a name, so they outlast a restart.
# Each histogram is read in its native form or, failing that, its classic one: Prometheus may hold either.
groups:
  - name: gcmeter
    rules:
      - record: process:gc_mmu_ratio:min
        expr: |
          min without (pid, basis) (gc_mmu_ratio{window=~"1s|10s"} and ignoring (window, basis) gc_process_up == 1)

      - record: process:gc_pause_seconds:rate5m
        expr: |
          max without (pid) (sum without (phase, generation) (
            histogram_sum(rate(gc_pause_duration_seconds[5m])) or rate(gc_pause_duration_seconds_sum[5m])))

      - record: process:gc_stall_seconds:rate5m
        expr: |
          max without (pid) (sum without (phase, generation) (
            histogram_sum(rate(gc_stall_duration_seconds[5m])) or rate(gc_stall_duration_seconds_sum[5m])))

      - record: process:gc_pause_duration_seconds:p99_5m
        expr: |
          histogram_quantile(0.99, sum without (pid, phase, generation) (rate(gc_pause_duration_seconds[5m])))
          or
          histogram_quantile(0.99, sum without (pid, phase, generation) (rate(gc_pause_duration_seconds_bucket[5m])))

      - record: process:gc_allocated_bytes:rate5m
        expr: max without (pid) (rate(gc_allocated_bytes_total[5m]))

      - record: process:gc_mmu_violation_seconds:rate5m
        expr: max without (pid, basis) (rate(gc_mmu_violation_seconds_total[5m]))

      - record: process:gc_mmu_violation_seconds:rate30m
        expr: max without (pid, basis) (rate(gc_mmu_violation_seconds_total[30m]))

      - record: process:gc_mmu_violation_seconds:rate1h
        expr: max without (pid, basis) (rate(gc_mmu_violation_seconds_total[1h]))

      - record: process:gc_mmu_violation_seconds:rate6h
        expr: max without (pid, basis) (rate(gc_mmu_violation_seconds_total[6h]))

      # These two keep `pid`: a trend must not run across a restart.
      - record: pid:gc_heap_after_gc:ratio
        expr: |
          max without (at, stat, generation) (gc_heap_at_phase_bytes{at="after_gc", stat="used", generation="all"})
          /
          min without (limit) (gc_heap_limit_bytes{limit="max"} or gc_cgroup_memory_limit_bytes)

      # Young collections leave old garbage behind, so only the low points say what is live.
      - record: pid:gc_heap_after_gc:min15m_ratio
        expr: min_over_time(pid:gc_heap_after_gc:ratio[15m]) and gc_process_up == 1

      - alert: GcPauseInProgress
        expr: max without (pid) (gc_pause_in_progress_seconds) > 5
        labels:
          severity: critical
        annotations:
          summary: A garbage collector has the program stopped right now.
          description: >-
            {{ $labels.process }} on {{ $labels.instance }} has been in one GC pause for
            {{ $value | humanizeDuration }}.
          runbook: docs/alerts.md#gcpauseinprogress

      # No `for`: MMU is a minimum over two minutes, so waiting would only delay the page.
      - alert: GcMmuLow
        expr: process:gc_mmu_ratio:min{window="10s"} < 0.5
        labels:
          severity: critical
        annotations:
          summary: The program was blocked for most of ten seconds.
          description: >-
            {{ $labels.process }} on {{ $labels.instance }} could run for only {{ $value | humanizePercentage }} of
            its worst recent {{ $labels.window }}.
          runbook: docs/alerts.md#gcmmulow

      # The budget: each MMU objective may be missed for 1% of the time, over 30 days.
      - alert: GcMmuBudgetBurnFast
        expr: |
          process:gc_mmu_violation_seconds:rate1h > 14.4 * 0.01
          and
          process:gc_mmu_violation_seconds:rate5m > 14.4 * 0.01
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: At this rate the MMU error budget is gone in about two days.
          description: >-
            {{ $labels.process }} on {{ $labels.instance }} was below utilization {{ $labels.objective }} over
            {{ $labels.window }} for {{ $value | humanizePercentage }} of the last hour. The budget is 1%.
          runbook: docs/alerts.md#gcmmubudgetburnfast

      - alert: GcMmuBudgetBurnSlow
        expr: |
          process:gc_mmu_violation_seconds:rate6h > 6 * 0.01
          and
          process:gc_mmu_violation_seconds:rate30m > 6 * 0.01
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: At this rate the MMU error budget is gone in five days.
          description: >-
            {{ $labels.process }} on {{ $labels.instance }} was below utilization {{ $labels.objective }} over
            {{ $labels.window }} for {{ $value | humanizePercentage }} of the last 6 hours. The budget is 1%.
          runbook: docs/alerts.md#gcmmubudgetburnslow

      # A share of time, because every Boehm collection stalls the thread that runs it.
      - alert: GcAllocationStalls
        expr: process:gc_stall_seconds:rate5m > 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Threads are waiting for the collector to free memory.
          description: >-
            Threads of {{ $labels.process }} on {{ $labels.instance }} stall for {{ $value | humanizeDuration }} each
            second, summed over threads.
          runbook: docs/alerts.md#gcallocationstalls

      - alert: GcOverheadHigh
        expr: process:gc_pause_seconds:rate5m > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: GC pauses take more than a tenth of the time.
          description: >-
            {{ $labels.process }} on {{ $labels.instance }} spent {{ $value | humanizePercentage }} of the last
            5 minutes in GC pauses.
          runbook: docs/alerts.md#gcoverheadhigh

      # Below 75% a rise is usually an old generation that has not needed collecting yet.
      - alert: GcHeapRunningOut
        expr: |
          max without (pid) (
            pid:gc_heap_after_gc:min15m_ratio > 0.75
            and
            predict_linear(pid:gc_heap_after_gc:min15m_ratio[1h], 4 * 3600) > 1
            and
            pid:gc_heap_after_gc:min15m_ratio offset 1h)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The heap left after collections is heading for its limit.
          description: >-
            {{ $labels.process }} on {{ $labels.instance }} keeps {{ $value | humanizePercentage }} of its limit after
            GC, and on the last hour's trend reaches the limit within 4 hours.
          runbook: docs/alerts.md#gcheaprunningout

      - alert: GcmeterDown
        expr: up{job=~".*gcmeter.*"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: gcmeter cannot be scraped, so no GC alert can fire for its host.
          description: Every scrape of {{ $labels.instance }} in job {{ $labels.job }} has failed for 5 minutes.
          runbook: docs/alerts.md#gcmeterdown

      - alert: GcmeterSourceFailing
        expr: |
          count without (pid) (
            (gc_source_up == 0 or gc_source_late == 1) and ignoring (source) gc_process_up == 1)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: gcmeter cannot read a source, and its figures stand still.
          description: >-
            The {{ $labels.source }} source of {{ $value }} {{ $labels.process }} process(es) on
            {{ $labels.instance }} has failed or been late for 10 minutes.
          runbook: docs/alerts.md#gcmetersourcefailing

      - alert: GcmeterBlind
        expr: count without (pid) (gc_process_up == 1 unless ignoring (window, basis) gc_mmu_ratio)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: gcmeter sees a process but not its pauses.
          description: >-
            {{ $value }} {{ $labels.process }} process(es) on {{ $labels.instance }} had no MMU for 15 minutes, so the
            MMU alerts cannot fire. `gcmeter doctor` names the flag to add.
          runbook: docs/alerts.md#gcmeterblind

      - alert: GcmeterProcessesSkipped
        expr: gcmeter_processes{state=~"denied|over_limit"} > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: gcmeter leaves processes unwatched.
          description: "{{ $value }} process(es) on {{ $labels.instance }} are not watched: {{ $labels.state }}."
          runbook: docs/alerts.md#gcmeterprocessesskipped
