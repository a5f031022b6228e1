"""Node, and the TypeScript client as a user gets it."""

import json
import os
import shutil
import subprocess
from functools import cache

import pytest

from tests.support.manual import code_blocks
from tests.support.processes import ROOT, one_process_at_a_time

PACKAGE = ROOT / "clients/typescript"
_OLDEST = 20
_NPM_QUIET = {f"npm_config_{name}": "false" for name in ("audit", "fund", "update_notifier")}


def needs_node():
    """Call it first in a test or a fixture that runs Node. CI may not skip."""
    if _major_version() < _OLDEST:
        missing = f"Node {_OLDEST} or later, with npm, is not on the PATH"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)


@cache
def _major_version():
    if not (shutil.which("node") and shutil.which("npm")):
        return 0
    return int(run(["node", "--version"], ROOT).removeprefix("v").partition(".")[0])


def run(command, folder, **variables):
    environment = os.environ | _NPM_QUIET | variables
    ran = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def project_with_client(folder):
    """A project that has installed `npm pack`'s output.

    The client's tests and the manual's examples are compiled there, against the types that it
    ships, each beside its source.
    """
    with one_process_at_a_time("typescript"):
        run(["make", "clients/typescript/node_modules/.installed"], ROOT)
        run(["npm", "pack", "--pack-destination", folder], PACKAGE)
    (folder / "package.json").write_text('{"type": "module"}')
    run(["npm", "install", "--offline", *folder.glob("*.tgz")], folder)

    shutil.copytree(PACKAGE / "test", folder / "test")
    (folder / "manual.ts").write_text(
        "\n".join(code_blocks("reference/typescript.md", "ts")), "utf-8"
    )
    options = json.loads((PACKAGE / "tsconfig.json").read_text())["compilerOptions"]
    options |= {"noEmit": False, "paths": {}, "typeRoots": [str(PACKAGE / "node_modules/@types")]}
    (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
    run([PACKAGE / "node_modules/.bin/tsc"], folder)
    return folder
