apiVersion: 1
datasources:
  - name: Prometheus (gcmeter)
    uid: gcmeter-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      timeInterval: 5s # The scrape interval, from which Grafana works out $__rate_interval.
