# `promtool test rules`. Samples are a minute apart; processes named bad must fire, and all others stay quiet.
rule_files:
  - ../../deploy/prometheus/rules.yml
evaluation_interval: 1m

tests:
  - name: a pause fires while it runs
    interval: 1m
    input_series:
      - series: 'gc_pause_in_progress_seconds{instance="host", process="bad", pid="1"}'
        values: 0 14 0
      - series: 'gc_pause_in_progress_seconds{instance="host", process="brief", pid="2"}'
        values: 0 0.2 0
    alert_rule_test:
      - eval_time: 1m
        alertname: GcPauseInProgress
        exp_alerts:
          - exp_labels: { severity: critical, instance: host, process: bad }
            exp_annotations:
              summary: A garbage collector has the program stopped right now.
              description: >-
                bad on host has been in one GC pause for 14s.
              runbook: docs/alerts.md#gcpauseinprogress
      - { eval_time: 2m, alertname: GcPauseInProgress, exp_alerts: [] }

  - name: low MMU takes the worse basis, and ignores short windows and exited processes
    interval: 1m
    input_series:
      - series: 'gc_mmu_ratio{instance="host", process="bad", pid="1", window="10s", basis="pauses"}'
        values: 0.99 0.99 0.99
      - series: 'gc_mmu_ratio{instance="host", process="bad", pid="1", window="10s", basis="all"}'
        values: 0.99 0.25 0.99
      - series: 'gc_process_up{instance="host", process="bad", pid="1"}'
        values: 1 1 1
      - series: 'gc_mmu_ratio{instance="host", process="g1", pid="2", window="1s", basis="pauses"}'
        values: 0.4 0.4 0.4
      - series: 'gc_mmu_ratio{instance="host", process="g1", pid="2", window="10s", basis="pauses"}'
        values: 0.9 0.9 0.9
      - series: 'gc_process_up{instance="host", process="g1", pid="2"}'
        values: 1 1 1
      - series: 'gc_mmu_ratio{instance="host", process="exited", pid="3", window="10s", basis="pauses"}'
        values: 0.1 0.1 0.1
      - series: 'gc_process_up{instance="host", process="exited", pid="3"}'
        values: 0 0 0
    alert_rule_test:
      - eval_time: 1m
        alertname: GcMmuLow
        exp_alerts:
          - exp_labels: { severity: critical, instance: host, process: bad, window: 10s }
            exp_annotations:
              summary: The program was blocked for most of ten seconds.
              description: >-
                bad on host could run for only 25% of its worst recent 10s.
              runbook: docs/alerts.md#gcmmulow
      - { eval_time: 2m, alertname: GcMmuLow, exp_alerts: [] }

  - name: a fast burn needs both windows, and ends with the short one
    interval: 1m
    input_series:
      - series: 'gc_mmu_violation_seconds_total{instance="host", process="bad", pid="1", window="1s", objective="0.5"}'
        values: 0+12x70 840+0x10 # 12 s a minute is 20%.
      - series: 'gc_mmu_violation_seconds_total{instance="host", process="spike", pid="2", window="1s", objective="0.5"}'
        values: 0+0x67 60 120 180+0x10 # 60% of 5 minutes, but 5% of the hour.
    alert_rule_test:
      - eval_time: 70m
        alertname: GcMmuBudgetBurnFast
        exp_alerts:
          - exp_labels: { severity: critical, instance: host, process: bad, window: 1s, objective: "0.5" }
            exp_annotations:
              summary: At this rate the MMU error budget is gone in about two days.
              description: >-
                bad on host was below utilization 0.5 over 1s for 20% of the last hour. The budget is 1%.
              runbook: docs/alerts.md#gcmmubudgetburnfast
      - { eval_time: 76m, alertname: GcMmuBudgetBurnFast, exp_alerts: [] }

  - name: a slow burn is not a fast one
    interval: 1m
    input_series:
      - series: 'gc_mmu_violation_seconds_total{instance="host", process="bad", pid="1", window="1s", objective="0.5"}'
        values: 0+6x400 2400+0x40
      - series: 'gc_mmu_violation_seconds_total{instance="host", process="within", pid="2", window="1s", objective="0.5"}'
        values: 0+0.3x440
    alert_rule_test:
      - eval_time: 400m
        alertname: GcMmuBudgetBurnSlow
        exp_alerts:
          - exp_labels: { severity: warning, instance: host, process: bad, window: 1s, objective: "0.5" }
            exp_annotations:
              summary: At this rate the MMU error budget is gone in five days.
              description: >-
                bad on host was below utilization 0.5 over 1s for 10% of the last 6 hours. The budget is 1%.
              runbook: docs/alerts.md#gcmmubudgetburnslow
      - { eval_time: 400m, alertname: GcMmuBudgetBurnFast, exp_alerts: [] }
      - { eval_time: 430m, alertname: GcMmuBudgetBurnSlow, exp_alerts: [] }

  - name: stalls count by their share of time
    interval: 1m
    input_series:
      - series: 'gc_stall_duration_seconds_sum{instance="host", process="bad", pid="1", phase="allocation_stall"}'
        values: 0+15x20
      - series: 'gc_stall_duration_seconds_sum{instance="host", process="boehm", pid="2", phase="reclaim"}'
        values: 0+1x20
    alert_rule_test:
      - { eval_time: 3m, alertname: GcAllocationStalls, exp_alerts: [] }
      - eval_time: 15m
        alertname: GcAllocationStalls
        exp_alerts:
          - exp_labels: { severity: warning, instance: host, process: bad }
            exp_annotations:
              summary: Threads are waiting for the collector to free memory.
              description: >-
                Threads of bad on host stall for 250ms each second, summed over threads.
              runbook: docs/alerts.md#gcallocationstalls

  - name: overhead adds up phases, but not processes that share a name
    interval: 1m
    input_series:
      - series: 'gc_pause_duration_seconds_sum{instance="host", process="bad", pid="1", phase="young"}'
        values: 0+4.5x20
      - series: 'gc_pause_duration_seconds_sum{instance="host", process="bad", pid="1", phase="full"}'
        values: 0+4.5x20
      - series: 'gc_pause_duration_seconds_sum{instance="host", process="replicas", pid="2", phase="young"}'
        values: 0+4.5x20
      - series: 'gc_pause_duration_seconds_sum{instance="host", process="replicas", pid="3", phase="young"}'
        values: 0+4.5x20
    alert_rule_test:
      - { eval_time: 8m, alertname: GcOverheadHigh, exp_alerts: [] }
      - eval_time: 20m
        alertname: GcOverheadHigh
        exp_alerts:
          - exp_labels: { severity: warning, instance: host, process: bad }
            exp_annotations:
              summary: GC pauses take more than a tenth of the time.
              description: >-
                bad on host spent 15% of the last 5 minutes in GC pauses.
              runbook: docs/alerts.md#gcoverheadhigh

  - name: a leak is measured against the heap's limit or the cgroup's
    interval: 1m
    input_series:
      - series: 'gc_heap_at_phase_bytes{instance="host", process="bad", pid="1", at="after_gc", stat="used", generation="all"}'
        values: 690+2x120 # The low point of the last 15 minutes at 120m is that of 105m: 900.
      - series: 'gc_heap_limit_bytes{instance="host", process="bad", pid="1", limit="max"}'
        values: 1000+0x120
      - series: 'gc_process_up{instance="host", process="bad", pid="1"}'
        values: 1+0x120
      - series: 'gc_heap_at_phase_bytes{instance="host", process="bad_boehm", pid="2", at="after_gc", stat="used", generation="all"}'
        values: 690+2x120
      - series: 'gc_cgroup_memory_limit_bytes{instance="host", process="bad_boehm", pid="2"}'
        values: 1000+0x120
      - series: 'gc_process_up{instance="host", process="bad_boehm", pid="2"}'
        values: 1+0x120
    alert_rule_test:
      - { eval_time: 30m, alertname: GcHeapRunningOut, exp_alerts: [] }
      - eval_time: 120m
        alertname: GcHeapRunningOut
        exp_alerts:
          - exp_labels: { severity: warning, instance: host, process: bad }
            exp_annotations:
              summary: The heap left after collections is heading for its limit.
              description: >-
                bad on host keeps 90% of its limit after GC, and on the last hour's trend reaches the limit within 4
                hours.
              runbook: docs/alerts.md#gcheaprunningout
          - exp_labels: { severity: warning, instance: host, process: bad_boehm }
            exp_annotations:
              summary: The heap left after collections is heading for its limit.
              description: >-
                bad_boehm on host keeps 90% of its limit after GC, and on the last hour's trend reaches the limit within
                4 hours.
              runbook: docs/alerts.md#gcheaprunningout

  - name: a full heap, a sawtooth, a rise far from the limit and warming up are no leak
    interval: 1m
    input_series:
      - series: 'gc_heap_at_phase_bytes{instance="host", process="full", pid="1", at="after_gc", stat="used", generation="all"}'
        values: 850+0x120
      - series: 'gc_heap_limit_bytes{instance="host", process="full", pid="1", limit="max"}'
        values: 1000+0x120
      - series: 'gc_process_up{instance="host", process="full", pid="1"}'
        values: 1+0x120
      - series: 'gc_heap_at_phase_bytes{instance="host", process="sawtooth", pid="2", at="after_gc", stat="used", generation="all"}'
        values: 760+20x9 760+20x9 760+20x9 760+20x9 760+20x9 760+20x9 760+20x9 760+20x9 760+20x9 760+20x9 760+20x9 760+20x9
      - series: 'gc_heap_limit_bytes{instance="host", process="sawtooth", pid="2", limit="max"}'
        values: 1000+0x120
      - series: 'gc_process_up{instance="host", process="sawtooth", pid="2"}'
        values: 1+0x120
      - series: 'gc_heap_at_phase_bytes{instance="host", process="roomy", pid="3", at="after_gc", stat="used", generation="all"}'
        values: 100+4x120
      - series: 'gc_heap_limit_bytes{instance="host", process="roomy", pid="3", limit="max"}'
        values: 1000+0x120
      - series: 'gc_process_up{instance="host", process="roomy", pid="3"}'
        values: 1+0x120
      - series: 'gc_heap_at_phase_bytes{instance="host", process="warming", pid="4", at="after_gc", stat="used", generation="all"}'
        values: _x70 100 500 800+0x47
      - series: 'gc_heap_limit_bytes{instance="host", process="warming", pid="4", limit="max"}'
        values: 1000+0x120
      - series: 'gc_process_up{instance="host", process="warming", pid="4"}'
        values: _x70 1+0x49
    alert_rule_test:
      - { eval_time: 119m, alertname: GcHeapRunningOut, exp_alerts: [] }

  - name: down is for gcmeter's jobs only
    interval: 1m
    input_series:
      - series: 'up{instance="host", job="monitoring/gcmeter"}'
        values: 1 0+0x10
      - series: 'up{instance="host", job="node"}'
        values: 0+0x11
    alert_rule_test:
      - { eval_time: 3m, alertname: GcmeterDown, exp_alerts: [] }
      - eval_time: 10m
        alertname: GcmeterDown
        exp_alerts:
          - exp_labels: { severity: warning, instance: host, job: monitoring/gcmeter }
            exp_annotations:
              summary: gcmeter cannot be scraped, so no GC alert can fire for its host.
              description: >-
                Every scrape of host in job monitoring/gcmeter has failed for 5 minutes.
              runbook: docs/alerts.md#gcmeterdown

  - name: a source that fails or hangs
    interval: 1m
    input_series:
      - series: 'gc_source_up{instance="host", process="bad", pid="1", source="log"}'
        values: 0+0x15
      - series: 'gc_source_late{instance="host", process="bad", pid="1", source="segment"}'
        values: 1+0x15
      - series: 'gc_process_up{instance="host", process="bad", pid="1"}'
        values: 1+0x15
      - series: 'gc_source_up{instance="host", process="fine", pid="2", source="log"}'
        values: 1+0x15
      - series: 'gc_process_up{instance="host", process="fine", pid="2"}'
        values: 1+0x15
    alert_rule_test:
      - { eval_time: 5m, alertname: GcmeterSourceFailing, exp_alerts: [] }
      - eval_time: 15m
        alertname: GcmeterSourceFailing
        exp_alerts:
          - exp_labels: { severity: warning, instance: host, process: bad, source: log }
            exp_annotations:
              summary: gcmeter cannot read a source, and its figures stand still.
              description: >-
                The log source of 1 bad process(es) on host has failed or been late for 10 minutes.
              runbook: docs/alerts.md#gcmetersourcefailing
          - exp_labels: { severity: warning, instance: host, process: bad, source: segment }
            exp_annotations:
              summary: gcmeter cannot read a source, and its figures stand still.
              description: >-
                The segment source of 1 bad process(es) on host has failed or been late for 10 minutes.
              runbook: docs/alerts.md#gcmetersourcefailing

  - name: a process without MMU
    interval: 1m
    input_series:
      - series: 'gc_process_up{instance="host", process="bad", pid="1"}'
        values: 1+0x20
      - series: 'gc_process_up{instance="host", process="fine", pid="2"}'
        values: 1+0x20
      - series: 'gc_mmu_ratio{instance="host", process="fine", pid="2", window="10s", basis="pauses"}'
        values: 1+0x20
    alert_rule_test:
      - { eval_time: 5m, alertname: GcmeterBlind, exp_alerts: [] }
      - eval_time: 20m
        alertname: GcmeterBlind
        exp_alerts:
          - exp_labels: { severity: warning, instance: host, process: bad }
            exp_annotations:
              summary: gcmeter sees a process but not its pauses.
              description: >-
                1 bad process(es) on host had no MMU for 15 minutes, so the MMU alerts cannot fire. `gcmeter doctor`
                names the flag to add.
              runbook: docs/alerts.md#gcmeterblind

  - name: processes that are not watched
    interval: 1m
    input_series:
      - series: 'gcmeter_processes{instance="host", state="denied"}'
        values: 3+0x20
      - series: 'gcmeter_processes{instance="host", state="over_limit"}'
        values: 0+0x20
      - series: 'gcmeter_processes{instance="host", state="watched"}'
        values: 5+0x20
    alert_rule_test:
      - { eval_time: 5m, alertname: GcmeterProcessesSkipped, exp_alerts: [] }
      - eval_time: 20m
        alertname: GcmeterProcessesSkipped
        exp_alerts:
          - exp_labels: { severity: warning, instance: host, state: denied }
            exp_annotations:
              summary: gcmeter leaves processes unwatched.
              description: >-
                3 process(es) on host are not watched: denied.
              runbook: docs/alerts.md#gcmeterprocessesskipped
