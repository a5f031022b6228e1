"""`sam build`, and `sam local` on what it built, with no Docker."""

import ast
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from botocore.loaders import Loader
from botocore.regions import EndpointResolver

from layers.core.trim_botocore import SERVICES
from tests.stack.emulating import Terminal, emulator_running, manual_line
from tests.stack.templates import FOLDERS, logical_id, sample_event
from tests.support.aws import Emulator
from tests.support.manual import code_blocks
from tests.support.processes import BIN, ROOT, tool_venv

pytestmark = pytest.mark.slow
SOURCE = ROOT / "layers/core/wfstate"


@pytest.fixture(scope="module")
def environment(sam_environment):
    # pyenv offers a version only once it is named.
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    return {**sam_environment, "PATH": path, "PYENV_VERSION": "3.13"}


@pytest.fixture(scope="module")
def built(environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a build") / ".aws-sam/build"
    command = [tool_venv("sam") / "sam", "build", "--build-dir", folder]
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def python313(environment):
    command = [BIN / "uv", "python", "find", "--no-project", "3.13"]
    found = subprocess.run(command, env=environment, capture_output=True, text=True)
    return found.stdout.strip() or pytest.skip("There is no Python 3.13 here")


def test_each_function_is_built_from_its_own_folder(built):
    for folder in FOLDERS:
        source = ROOT / "functions" / folder / "app.py"
        assert (built / logical_id(folder) / "app.py").read_text() == source.read_text()


def test_the_layer_is_for_lambdas_python_and_processor_and_within_its_size(built):
    files = [file for file in (built / "Core").rglob("*") if file.is_file()]

    assert {file.suffixes[-2] for file in files if file.suffix == ".so"} == {
        ".cpython-313-aarch64-linux-gnu"
    }
    assert {file.suffixes[-2] for file in files if file.suffix == ".pyc"} <= {".cpython-313"}
    assert sum(file.stat().st_size for file in files) < 250_000_000


def test_the_layer_has_the_console(built):
    assert {file.name for file in (built / "Core/python/wfstate/console").iterdir()} == {
        file.name for file in (SOURCE / "console").iterdir()
    }


def services_named_in(module):
    """What each client is made for. `plain_client` hands on its own argument."""
    for node in ast.walk(ast.parse(module.read_text())):
        makers = ("create_client", "plain_client", ".client", ".resource")
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(makers):
            yield ast.unparse(node.args[0]).strip("'")


def test_the_layer_keeps_just_the_services_that_its_code_calls():
    modules = [*SOURCE.rglob("*.py"), *ROOT.glob("functions/*/*.py")]
    named = [service for module in modules for service in services_named_in(module)]
    named.remove("service")

    assert set(named) == SERVICES


def test_a_kept_service_has_the_same_operations_and_endpoints_in_every_region(built):
    whole = Loader()
    trimmed = Loader([built / "Core/python/botocore/data"], include_default_search_paths=False)

    def known_to(loader, service):
        model = loader.load_service_model(service, "service-2")
        resolver, prefix = EndpointResolver(loader.load_data("endpoints")), model["metadata"]
        endpoints = [resolver.construct_endpoint(prefix["endpointPrefix"], at) for at in regions]
        return re.sub(r'"documentation": "(\\.|[^"\\])*"', "", json.dumps(model)), endpoints

    regions = [at for each in whole.load_data("endpoints")["partitions"] for at in each["regions"]]
    assert set(trimmed.list_available_services("service-2")) == SERVICES
    for service in SERVICES:
        assert known_to(trimmed, service) == known_to(whole, service)


def test_every_module_has_bytecode_that_is_used_unchecked(built, python313):
    for module in (built / "Core").rglob("*.py"):
        bytecode = module.parent / "__pycache__" / f"{module.stem}.cpython-313.pyc"
        flags = bytecode.read_bytes()[4]
        assert flags == 0b01, "hash-based, with no check of the source"


@pytest.fixture(scope="module")
def terminal(built, python313, environment):
    """In the folder that was built in, beside a running `make emulator`."""
    if (sys.platform, platform.machine()) != ("linux", "aarch64"):
        pytest.skip("The layer is for arm64 Linux")
    with emulator_running(built.parents[1], environment) as emulator:
        yield Terminal(emulator, python313, environment)


@pytest.fixture(scope="module")
def local_api(terminal):
    with terminal.serving(manual_line("start-api")) as url:
        token = {"authorization": f"Bearer {terminal.emulator.token}"}
        with httpx.Client(base_url=url, headers=token, timeout=60, trust_env=False) as http:
            yield http


def test_sam_local_runs_every_function_on_its_sample_event(terminal):
    """start-lambda runs a function as invoke does, and reads the template just once."""
    with terminal.serving("sam local start-lambda") as url, ThreadPoolExecutor(2) as threads:
        functions = Emulator(url).client("lambda")

        def run(folder):
            event = sample_event(folder)
            if "workflowId" in event:
                event["workflowId"] = folder  # Two run at once, and must not meet.
            reply = functions.invoke(FunctionName=logical_id(folder), Payload=json.dumps(event))
            return json.load(reply["Payload"])

        results = dict(zip(FOLDERS, threads.map(run, FOLDERS), strict=True))

    assert {folder: each for folder, each in results.items() if not each.get("success")} == {
        "authorizer": {"isAuthorized": False},
        "tokens_revoke": {**results["tokens_revoke"], "errorType": "NotFound"},
        "public": {**results["public"], "statusCode": 200},
        "stream": {"batchItemFailures": []},
        "sweep": {"removed": 0},
    }


def test_what_sam_local_invoke_writes_is_read_through_start_api(terminal, local_api):
    assert json.loads(terminal.run(manual_line("invoke")))["created"]

    (curl,) = [block for block in code_blocks("guides/sam-local.md", "sh") if "curl" in block]
    reply = terminal.run(f"WFSTATE_URL={local_api.base_url}\n{curl}")

    assert json.loads(reply)["value"] == sample_event("state_set")["value"]


def test_start_api_refuses_a_wrong_token_and_serves_the_console_without_one(local_api):
    wrong = sample_event("authorizer")["headers"]

    assert local_api.post("/v1/workflows/list", headers=wrong).status_code == 403
    assert "<html" in local_api.get("/console", headers={"authorization": ""}).text


def test_an_increment_that_is_resent_through_start_api_applies_once(local_api):
    path, once = "/v1/workflows/resent/state/increment", {"idempotency-key": "a"}

    replies = [local_api.post(path, json={"key": "n"}, headers=once).json() for _ in range(2)]

    assert [reply.get("value") for reply in replies] == [1, 1]
