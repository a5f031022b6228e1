"""The compose example's n8n, with folders in place of its image and its volumes."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.n8n import installation
from tests.n8n.instance import OFFLINE, Instance
from tests.n8n.workflows import chain, wfstate
from tests.support import node
from tests.support.aws import SAFE_ENVIRONMENT
from tests.support.images import EXAMPLE, instructions, run_token_service
from tests.support.processes import serving

pytestmark = pytest.mark.n8n


@pytest.fixture
def prepare_script(tmp_path):
    """It is beside the node, which is built by the image's own command."""
    source, image = tmp_path / "source", tmp_path / "image"
    left_out = shutil.ignore_patterns("node_modules", "dist")
    shutil.copytree(installation.NODE_PACKAGE, source, ignore=left_out)
    (build,) = instructions(EXAMPLE / "n8n.Dockerfile", "RUN")
    node.run(["sh", "-c", build], source)
    shutil.copytree(source / "package", image / "n8n-nodes-wfstate")
    return shutil.copy(EXAMPLE / "prepare-n8n.mjs", image)


def test_n8n_starts_with_the_node_and_a_credential_that_follows_the_token(tmp_path, prepare_script):
    program, home = installation.installed_n8n(), tmp_path / "home"
    home.mkdir()
    n8n = Instance(program, home)

    def prepare(service, token):
        environment = SAFE_ENVIRONMENT | OFFLINE | {"HOME": str(home)}
        environment |= {"PATH": f"{program.parent}:{os.environ['PATH']}"}
        environment |= {"WFSTATE_URL": service.url, "WFSTATE_TOKEN_FILE": str(token)}
        return subprocess.check_output(["node", prepare_script], env=environment, text=True)

    @contextmanager
    def up():
        token = run_token_service(tmp_path / "shared")
        with serving(tmp_path, env={"WFSTATE_FIRST_TOKEN_FILE": str(token)}) as service:
            printed = prepare(service, token)
            assert "imported 1 credential" in printed
            assert "wfs_" not in printed
            assert prepare(service, token) == ""
            try:
                n8n.boot()
                yield service
            finally:
                n8n.kill()

    def count(service):
        n8n.wait_for(n8n.run(workflow_id, "Start")).succeeded()
        return service.post("state/get", workflow_id, key="runs").json()["value"]

    with up() as service:
        n8n.sign_up()
        # It names its credential as the examples do, with no id.
        workflow = chain(wfstate("Count", "state/increment", key="runs"))
        workflow_id = n8n.rest("workflows", **workflow)["id"]
        assert count(service) == 1
    (tmp_path / "shared" / "token").unlink()
    with up() as service:
        assert count(service) == 2
        assert len(n8n.http.get("/rest/credentials").json()["data"]) == 1
    assert "is revoked" in service.log.read_text()
