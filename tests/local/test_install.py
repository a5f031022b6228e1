"""The packages work away from the checkout."""

import shutil
import subprocess
import sys

import httpx
import pytest

from tests.support.processes import BIN, ROOT, serving

pytestmark = pytest.mark.slow
UV = [BIN / "uv", "--quiet"]
SOURCES = [
    "pyproject.toml",
    "README.md",
    "LICENSE",
    ".gitignore",
    "layers",
    "local",
    "cli",
    "clients/python",
]
USE_BOTH_CLIENTS = """
import asyncio, importlib.metadata, sys
from wfstate_client import AsyncClient, Client

async def count():
    async with AsyncClient(*sys.argv[1:]) as client, client.lock("job", lease_seconds="1m") as lock:
        return (await lock.state.increment("n")).value

Client(*sys.argv[1:]).state.increment("n")
print(asyncio.run(count()), *(each.name for each in importlib.metadata.distributions()))
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's sources, committed to a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Sources"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    return folder


def install(repository, subfolder, source, tmp_path):
    """Into a new environment, which is returned."""
    package = f"git+{repository.as_uri()}" + (f"#subdirectory={subfolder}" if subfolder else "")
    if source == "wheel":
        subprocess.run([*UV, "build", "--out-dir", tmp_path, repository / subfolder], check=True)
        (package,) = tmp_path.glob("*.whl")
    venv, pins = tmp_path / "venv", ROOT / "requirements" / "runtime.txt"
    subprocess.run([*UV, "venv", "--python", sys.executable, venv], check=True)
    subprocess.run([*UV, "pip", "install", "--python", venv, "-c", pins, package], check=True)
    return venv


def fixture_in(venv, tmp_path):
    """What pytest says of a test that asks for the fixture, with no setting."""
    pins = ROOT / "requirements" / "dev.txt"
    subprocess.run([*UV, "pip", "install", "--python", venv, "-c", pins, "pytest"], check=True)
    test = tmp_path / "test_job.py"
    test.write_text("def test_job(wfstate): assert wfstate.client.state.set('k', 1).created")
    command = [venv / "bin" / "pytest", test]
    return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout


def use_both_clients(venv, service, workflow):
    """Returns the names of the packages that are installed."""
    command = [venv / "bin" / "python", "-I", "-c", USE_BOTH_CLIENTS]
    printed = subprocess.check_output([*command, service.url, service.token, workflow], text=True)
    count, *packages = printed.split()
    assert count == "2"
    return packages


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_client_installs_alone_and_light(tmp_path, repository, source, service, workflow):
    venv = install(repository, "clients/python", source, tmp_path)
    packages = use_both_clients(venv, service, workflow)
    assert len(packages) <= 12
    assert [name for name in packages if name.startswith("wfstate")] == ["wfstate-client"]
    assert list(venv.glob("lib/*/site-packages/wfstate_client/py.typed"))
    assert "Uninstall wfstate-client, and install wfstate" in fixture_in(venv, tmp_path)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_wfstate_serves_and_has_the_client(tmp_path, repository, source):
    venv = install(repository, "", source, tmp_path)
    with serving(tmp_path, wfstate=venv / "bin" / "wfstate") as service:
        service.post("state/set", "wf", key="k", value=7)
        assert service.post("state/get", "wf", key="k").json()["value"] == 7
        assert "wfstate-client" not in use_both_clients(venv, service, "wf")
        for path in ("/v1/openapi.json", "/console"):
            assert httpx.get(service.url + path).status_code == 200
    get = [venv / "bin" / "wfstate", "get", "k", "-w", "wf", "--url", f"file:{service.data}"]
    assert subprocess.check_output(get, text=True) == "7\n"
    assert "1 passed" in fixture_in(venv, tmp_path)
