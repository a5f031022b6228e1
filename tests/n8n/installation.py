"""n8n, installed on first use, and the node as a user gets it."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import node
from tests.support.processes import ROOT

NODE_PACKAGE = ROOT / "clients" / "n8n"
N8N_PACKAGE = Path(__file__).with_name("package.json")
INSTALLATION = ROOT / ".tools" / "n8n"
_NODE_FOR_N8N = 24


def installed_n8n():
    """The path of its program."""
    program = shutil.which("node")
    major = (
        int(node.run([program, "-p", "parseInt(process.versions.node)"], ROOT)) if program else 0
    )
    if major < _NODE_FOR_N8N:
        pytest.exit(f"n8n needs Node {_NODE_FOR_N8N} on the PATH.", returncode=1)
    installed = INSTALLATION / hashlib.sha256(N8N_PACKAGE.read_bytes()).hexdigest()
    if not installed.exists():
        _install(Path(program).resolve().parents[1])
        installed.touch()
    return INSTALLATION / "node_modules" / ".bin" / "n8n"


def _install(node_folder):
    INSTALLATION.mkdir(parents=True, exist_ok=True)
    shutil.copy(N8N_PACKAGE, INSTALLATION)
    # Install scripts fetch binaries from outside the registry. Only SQLite's is needed, so it is
    # compiled, against the headers that came with Node.
    environment = {
        **os.environ,
        "npm_config_build_from_source": "true",
        "npm_config_nodedir": str(node_folder),
    }
    npm = ["nice", "npm", "--no-audit", "--no-fund", "--no-update-notifier"]
    for step in (["install", "--ignore-scripts", "--legacy-peer-deps"], ["rebuild", "sqlite3"]):
        subprocess.run([*npm, *step], cwd=INSTALLATION, env=environment, check=True)


def compile_node():
    """Without checking types, which `make node-lint` does."""
    node.run(["make", "clients/n8n/node_modules/.installed"], ROOT)
    node.run([NODE_PACKAGE / "node_modules/.bin/tsc", "--noCheck"], NODE_PACKAGE)


def install_node(home):
    """As docs/guides/n8n.md says to."""
    folder = home / ".n8n" / "nodes"
    folder.mkdir(parents=True)
    node.run(["make", "clients/n8n/node_modules/.installed"], ROOT)
    node.run(["npm", "pack", "--pack-destination", home], NODE_PACKAGE)
    (packed,) = home.glob("*.tgz")
    node.run(
        ["npm", "install", "--offline", "--legacy-peer-deps", "--prefix", folder, packed], home
    )
