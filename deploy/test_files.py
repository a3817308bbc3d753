"""What docker-compose and Helm make of the files. `deploy/check` runs this."""

import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from refdesk.services.programs import from_conda_forge

ROOT = Path(__file__).resolve().parents[1]
CHART = ROOT / "deploy" / "helm"
ROLES = ("bot", "worker", "scheduler")
NEEDED = ("POSTGRES_PASSWORD", "REFDESK_DATABASE_PASSWORD", "REFDESK_REDIS_PASSWORD", "REFDESK_FOLDER")
SETTINGS = '[organization]\n  domains = ["acme.example"]  # {{ "Zürich" }} <\\>\n'
LEAST = {"image": {"repository": "registry.example/refdesk"}, "secret": "secrets", "settings": SETTINGS}
MOST = LEAST | {
    "image": LEAST["image"] | {"tag": 7, "pullSecrets": ["registry"]},
    "bot": {"replicas": 3},
    "api": {"enabled": True, "ingress": {"host": "api.acme.example", "className": "internal", "tlsSecret": "tls"}},
    "worker": {"replicas": 5},
    "exportsClaim": "exports",
    "cacheClaim": "models",
    "ingress": {"host": "refdesk.acme.example", "className": "nginx", "tlsSecret": "tls", "annotations": {"a": "b"}},
    "env": {"HF_HUB_OFFLINE": 1},
    "podAnnotations": {"prometheus.io/port": 9464},
    "nodeSelector": {"pool": "large"},
    "tolerations": [{"key": "large", "operator": "Exists"}],
}


@pytest.fixture
def run(tmp_path):
    packages = ["docker-compose>=2.24", "kubernetes-helm>=3.14"]
    tools = from_conda_forge("deploy-tools", packages, title="docker-compose and Helm")

    def run(program, *arguments):
        environment = {"PATH": os.defpath, "HOME": str(tmp_path)}
        return subprocess.run(
            [tools / program, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


@pytest.fixture
def compose(run, tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)

    def compose(names=NEEDED, profiles=""):
        stated = "".join(f"{name}=/{name.lower()}\n" for name in (*names, "SLACK_BOT_TOKEN"))
        (tmp_path / ".env").write_text(f"{stated}COMPOSE_PROFILES={profiles}\n")
        return run("docker-compose", "config", "--format=json")

    return compose


@pytest.fixture
def helm(run, tmp_path):
    def helm(values, *command):
        (tmp_path / "values.yaml").write_text(yaml.safe_dump(values))
        return run("helm", *(command or ("template", "desk")), CHART, "--values=values.yaml")

    return helm


def objects_of(done):
    assert done.returncode == 0, done.stderr
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(done.stdout) if each}


def test_compose_has_no_default_password(compose):
    for name in NEEDED:
        refused = compose([other for other in NEEDED if other != name])
        assert refused.returncode
        assert f"{name} is missing a value: set it in .env" in refused.stderr


def test_compose_publishes_only_the_webhooks_and_keeps_the_superuser_from_refdesk(compose):
    done = compose()
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    ports = [(name, port["host_ip"], port["target"]) for name in services for port in services[name].get("ports", ())]
    assert ports == [("bot", "127.0.0.1", 3000), ("bot", "127.0.0.1", 3978)]
    assert {name for name in services if "healthcheck" in services[name]} == {*ROLES, "postgres", "redis"}
    assert [name for name in services if "/postgres_password" in json.dumps(services[name])] == ["postgres"]
    assert services["bot"]["environment"]["SLACK_BOT_TOKEN"] == "/slack_bot_token"


@pytest.mark.parametrize("values", [LEAST, MOST], ids=["least", "most"])
def test_chart_runs_the_commands_of_the_compose_file(helm, compose, values):
    linted = helm(values, "lint", "--strict")
    assert linted.returncode == 0, linted.stdout
    objects, services = objects_of(helm(values)), json.loads(compose().stdout)["services"]
    assert objects["ConfigMap", "desk-settings"]["data"] == {"refdesk.toml": SETTINGS}
    for role in ROLES:
        spec = objects["Deployment", f"desk-{role}"]["spec"]
        pod, [container] = spec["template"], spec["template"]["spec"]["containers"]
        assert container["args"] == services[role]["command"]
        assert spec["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
        assert {each["name"] for each in container["volumeMounts"]} == {each["name"] for each in pod["spec"]["volumes"]}


def test_chart_scales_each_role_and_routes_only_the_webhooks(helm):
    objects = objects_of(helm(MOST))
    assert [objects["Deployment", f"desk-{role}"]["spec"]["replicas"] for role in ROLES] == [3, 5, 1]
    service = objects["Service", "desk-bot"]["spec"]
    assert service["selector"] == objects["Deployment", "desk-bot"]["spec"]["selector"]["matchLabels"]
    assert {port["name"]: port["port"] for port in service["ports"]} == {"slack": 3000, "teams": 3978}
    [rule] = objects["Ingress", "desk-bot"]["spec"]["rules"]
    routes = {path["path"]: path["backend"]["service"]["port"]["name"] for path in rule["http"]["paths"]}
    assert routes == {"/slack/events": "slack", "/api/messages": "teams"}
    assert ("Ingress", "desk-bot") not in objects_of(helm(LEAST))


def test_api_runs_only_where_it_is_turned_on(helm, compose):
    assert "api" not in json.loads(compose().stdout)["services"]
    assert not [name for _, name in objects_of(helm(LEAST)) if name == "desk-api"]
    service, objects = json.loads(compose(profiles="api").stdout)["services"]["api"], objects_of(helm(MOST))
    assert [(port["host_ip"], port["target"]) for port in service["ports"]] == [("127.0.0.1", 8470)]
    spec = objects["Deployment", "desk-api"]["spec"]
    [container] = spec["template"]["spec"]["containers"]
    assert (container["args"], "readinessProbe" in container) == (service["command"], False)
    assert {"name": "api", "containerPort": 8470} in container["ports"]
    assert objects["Service", "desk-api"]["spec"]["selector"] == spec["selector"]["matchLabels"]
    [rule] = objects["Ingress", "desk-api"]["spec"]["rules"]
    assert rule["http"]["paths"][0]["backend"]["service"] == {"name": "desk-api", "port": {"name": "api"}}


def test_chart_leaves_out_an_unused_route(helm):
    objects = objects_of(helm(MOST | {"ingress": MOST["ingress"] | {"routes": ["teams"]}}))
    [rule] = objects["Ingress", "desk-bot"]["spec"]["rules"]
    assert [path["path"] for path in rule["http"]["paths"]] == ["/api/messages"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"secret": ""}, "name the Secret"),
        ({"settings": ""}, "--set-file settings=refdesk.toml"),
        ({"image": {}}, "build deploy/Dockerfile"),
        ({"workers": {"replicas": 2}}, "workers"),
        ({"bot": {"replicas": -1}}, "replicas"),
        ({"ingress": {"routes": ["discord"]}}, "routes"),
    ],
)
def test_chart_refuses_missing_and_unknown_values(helm, change, message):
    refused = helm(LEAST | change)
    assert (refused.returncode, message in refused.stderr) == (1, True)


def test_chart_names_this_release():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version
