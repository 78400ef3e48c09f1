# gcmeter, Prometheus, Alertmanager and Grafana for one Linux host: docker compose -f deploy/docker/compose.yml up
# All four share the host's network and listen on its loopback only. Grafana is at http://127.0.0.1:3000.
name: gcmeter

x-service: &service
  network_mode: host
  restart: unless-stopped

services:
  gcmeter:
    <<: *service
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    command: [serve]
    pid: host
    cgroup: host
    user: "0" # Docker gives capabilities to no other user.
    cap_drop: [ALL]
    cap_add: [SYS_PTRACE, DAC_READ_SEARCH]
    security_opt:
      - no-new-privileges:true
      - apparmor:unconfined # Docker's profile hides /proc/PID/fd of processes outside containers.
    read_only: true

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
      - --enable-feature=native-histograms,exemplar-storage
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  alertmanager:
    <<: *service
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.listen-address=127.0.0.1:9093
      - --cluster.listen-address=
    volumes:
      - ../prometheus/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /usr/share/gcmeter/grafana/dashboards/gcmeter-fleet.json
    volumes:
      - ../../grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../../grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../../grafana/dashboards:/usr/share/gcmeter/grafana/dashboards:ro

volumes:
  prometheus:
