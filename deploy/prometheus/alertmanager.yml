route:
  receiver: default
  group_by: [instance, process]
  group_wait: 10s
  group_interval: 1m

receivers:
  # Add webhook_configs, pagerduty_configs or the like. Until then, alerts only show in Alertmanager and amtool.
  - name: default

inhibit_rules:
  - source_matchers: ['alertname="GcMmuBudgetBurnFast"']
    target_matchers: ['alertname=~"GcMmuBudgetBurnSlow|GcOverheadHigh"']
    equal: [instance, process]
