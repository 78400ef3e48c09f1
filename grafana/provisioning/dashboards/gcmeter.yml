apiVersion: 1
providers:
  - name: gcmeter
    folder: GC
    type: file
    options:
      path: /usr/share/gcmeter/grafana/dashboards
