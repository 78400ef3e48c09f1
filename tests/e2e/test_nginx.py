"""deploy/nginx/gcmeter.conf in front of a real gcmeter."""
import json
import socket
import ssl
import subprocess
from http.client import HTTPSConnection

import pytest

from harness import ROOT, TOOLS, WORKLOADS, free_port, wait_for

NGINX = TOOLS / "nginx/usr/sbin/nginx"
TOKEN = {"Authorization": "Bearer open-sesame"}

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not NGINX.exists(), reason="needs nginx: run .ci/steps/15-deploy")]


def has_ipv6_loopback():
    try:
        with socket.socket(socket.AF_INET6) as probe:
            probe.bind(("::1", 0))
    except OSError:
        return False
    return True


def start_nginx(lab, exporter, port):
    """The shipped file, with only its addresses and paths changed."""
    folder = lab.folder
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1,IP:::1",
                    "-keyout", folder / "tls.key", "-out", folder / "tls.crt"], check=True, capture_output=True)
    server = (ROOT / "deploy/nginx/gcmeter.conf").read_text()
    for shipped, ours in {
        "listen 19638 ssl;": f"listen 127.0.0.1:{port} ssl;",
        "listen [::]:19638 ssl;": f"listen [::1]:{port} ssl;" if has_ipv6_loopback() else "",
        "/etc/gcmeter": str(folder),
        "127.0.0.1:19637": exporter.address,
    }.items():
        assert shipped in server
        server = server.replace(shipped, ours)
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"daemon off; master_process off; pid {folder}/pid; events {{}}"
                                       f"http {{ access_log off; {temporary} {server} }}")
    lab.start(NGINX, "-e", "stderr", "-c", folder / "nginx.conf")
    wait_for((folder / "pid").exists, "nginx")


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_tls_reaches_gcmeter_and_keeps_its_token(lab, host):
    if host == "::1" and not has_ipv6_loopback():
        pytest.skip("this machine has no IPv6")
    (lab.folder / "token").write_text("open-sesame\n")
    exporter = lab.run("guile-3.0", "--no-auto-compile", WORKLOADS / "churn.scm",
                       flags=[f"--web.bearer-token-file={lab.folder}/token"])
    port = free_port()
    start_nginx(lab, exporter, port)

    def fetch(path, headers, method="GET"):
        connection = HTTPSConnection(host, port, context=ssl.create_default_context(cafile=lab.folder / "tls.crt"))
        connection.request(method, path, headers=headers)
        with connection.getresponse() as reply:
            return reply.status, reply.read().decode()

    wait_for(lambda: "gc_pause_duration_seconds_count{" in fetch("/metrics", TOKEN)[1], "Guile's pauses")
    assert fetch("/metrics", {})[0] == 401
    assert fetch("/metrics", TOKEN, "POST")[0] == 403
    targets = {target for group in json.loads(fetch("/sd", TOKEN)[1]) for target in group["targets"]}
    assert targets == {f"[::1]:{port}" if host == "::1" else f"{host}:{port}"}
