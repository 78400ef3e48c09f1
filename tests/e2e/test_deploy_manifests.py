"""The chart, the compose file and the sidecar, as far as they can be checked with no cluster or container engine.

.ci/steps/15-deploy installs the tools.
"""
import json
import re
import subprocess

import pytest
import yaml

from harness import ROOT, TOOLS, gcmeter
from operator_queries import DASHBOARDS, RULES_FILE

HELM = TOOLS / "helm/bin/helm"
COMPOSE = TOOLS / "compose/bin/docker-compose"
CHART = ROOT / "deploy/helm/gcmeter"

pytestmark = pytest.mark.slow
needs_helm = pytest.mark.skipif(not HELM.exists(), reason="needs helm: run .ci/steps/15-deploy")


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def render(*flags):
    text = output(HELM, "template", "test", CHART, "--set=image.repository=gcmeter", *flags)
    return {document["kind"]: document for document in yaml.safe_load_all(text) if document}


def assert_gcmeter_accepts(arguments):
    offered = gcmeter(arguments[0], "--help").stdout
    assert [flag for flag in arguments[1:] if flag.split("=")[0] not in offered] == []


@needs_helm
def test_chart_carries_the_one_copy_of_rules_and_dashboards(tmp_path):
    output(HELM, "lint", "--strict", CHART, "--set=image.repository=gcmeter")
    objects = render()
    assert objects["PrometheusRule"]["spec"] == yaml.safe_load(RULES_FILE.read_text())
    assert {name: json.loads(text) for name, text in objects["ConfigMap"]["data"].items()} == DASHBOARDS

    output(HELM, "package", CHART, "--destination", tmp_path)
    version = re.search(r"\d+\.\d+\.\d+", gcmeter("--version").stdout).group()
    assert "GcMmuLow" in output(HELM, "template", tmp_path / f"gcmeter-{version}.tgz", "--set=image.repository=gcmeter")


@needs_helm
def test_pod_monitor_reaches_the_daemon_set_with_its_token():
    objects = render("--set=bearerToken.secretName=scrape", "--set=extraArgs={--process.max=9}")
    pod, monitor = objects["DaemonSet"]["spec"]["template"], objects["PodMonitor"]["spec"]
    [container], [endpoint] = pod["spec"]["containers"], monitor["podMetricsEndpoints"]
    assert monitor["selector"]["matchLabels"] == pod["metadata"]["labels"]
    assert endpoint["port"] == container["ports"][0]["name"]
    assert endpoint["authorization"]["credentials"]["name"] == pod["spec"]["volumes"][0]["secret"]["secretName"]
    assert container["args"][-2:] == ["--web.bearer-token-file=/etc/gcmeter/token", "--process.max=9"]
    assert container["securityContext"]["capabilities"] == {"drop": ["ALL"], "add": ["SYS_PTRACE", "DAC_READ_SEARCH"]}
    assert_gcmeter_accepts(container["args"])


@needs_helm
def test_chart_fits_an_old_cluster_without_the_operator():
    objects = render("--kube-version=1.28.0", *(f"--set={part}.enabled=false"
                                                for part in ("podMonitor", "prometheusRule", "dashboards")))
    assert list(objects) == ["DaemonSet"]
    pod = objects["DaemonSet"]["spec"]["template"]
    assert list(pod["metadata"]["annotations"].values()) == ["unconfined"]
    assert "appArmorProfile" not in pod["spec"]["containers"][0]["securityContext"]


@pytest.mark.skipif(not COMPOSE.exists(), reason="needs docker-compose: run .ci/steps/15-deploy")
def test_compose_file_is_valid_and_mounts_what_exists():
    config = output(COMPOSE, "-f", ROOT / "deploy/docker/compose.yml", "config", "--format=json")
    services = json.loads(config)["services"]
    mounts = [volume["source"] for service in services.values() for volume in service.get("volumes", [])
              if volume["type"] == "bind"]
    assert len(mounts) == 5 and all((ROOT / mount).exists() for mount in mounts)
    assert_gcmeter_accepts(services["gcmeter"]["command"])


def test_sidecar_example_is_scraped_on_the_port_it_serves():
    deployment, monitor = yaml.safe_load_all((ROOT / "deploy/kubernetes/sidecar.yml").read_text())
    sidecar = deployment["spec"]["template"]["spec"]["containers"][1]
    assert monitor["spec"]["podMetricsEndpoints"][0]["port"] == sidecar["ports"][0]["name"]
    assert sidecar["args"][1].endswith(f":{sidecar['ports'][0]['containerPort']}")
    assert_gcmeter_accepts(sidecar["args"])
