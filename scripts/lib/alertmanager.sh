# shellcheck shell=bash
# Source it after setup.sh.

# Debian's Alertmanager, unpacked. It reads its templates from one fixed folder, and no flag moves that.
ensure_alertmanager() {
  local templates=/usr/share/prometheus/alertmanager
  ensure_unpacked prometheus-alertmanager
  [[ -e $templates/default.tmpl ]] ||
    as_root install -D -m 644 -t "$templates" "$GCMETER_TOOLS/prometheus-alertmanager$templates"/*.tmpl
}
