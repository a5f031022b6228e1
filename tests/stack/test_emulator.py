"""`make emulator`, and what the layer does differently under `sam local`."""

import os
import select
import socket
import subprocess
import sys
from itertools import islice
from urllib.parse import urlsplit

import pytest
from botocore.exceptions import ClientError
from botocore.stub import Stubber

from tests.stack.emulating import COMMAND, emulator_running
from tests.support.aws import NOWHERE, Emulator
from tests.support.processes import ROOT
from tests.support.waiting import until
from tools.emulator.listeners import on_interface
from tools.emulator.ministack import BUCKET, TABLE
from tools.emulator.settings import aws_settings
from tools.emulator.stream import batches_of
from wfstate import lambdas
from wfstate.aws.clients import dynamodb_client, s3_client
from wfstate.aws.dynamodb import DynamoStore
from wfstate.aws.s3 import S3Files


@pytest.fixture(scope="module")
def account():
    """Stands for a user's AWS account, and for their proxy. Nothing may connect to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture(scope="module")
def users_environment(account, tmp_path_factory):
    url = f"http://127.0.0.1:{account.getsockname()[1]}"
    profiles = tmp_path_factory.mktemp("aws") / "config"
    profiles.write_text(f"[profile work]\nendpoint_url = {url}\n")
    secrets = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
    addresses = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_DYNAMODB", "http_proxy", "HTTP_PROXY")
    return {
        **{name: value for name, value in os.environ.items() if name.lower() != "no_proxy"},
        **dict.fromkeys((*secrets, "TABLE_NAME", "BUCKET_NAME"), "users-own"),
        **dict.fromkeys(addresses, url),
        "AWS_PROFILE": "work",
        "AWS_CONFIG_FILE": str(profiles),
        "AWS_DEFAULT_REGION": "eu-west-1",
    }


@pytest.fixture(scope="module")
def emulator(users_environment, tmp_path_factory):
    with emulator_running(tmp_path_factory.mktemp("emulator"), users_environment) as started:
        yield started


@pytest.mark.slow
def test_neither_the_emulator_nor_a_terminal_with_its_settings_has_the_users_account(
    emulator, account, users_environment
):
    command = ["sh", "-ec", '. "$0"; env', emulator.settings]
    lines = subprocess.check_output(command, env=users_environment, text=True).splitlines()
    loaded = dict(line.partition("=")[::2] for line in lines)

    assert select.select([account], [], [], 0)[0] == []
    kept = [name for name, value in users_environment.items() if loaded.get(name) == value]
    assert {name for name in kept if name.startswith(("AWS_", "TABLE_", "BUCKET_"))} == {
        *("AWS_REGION", "AWS_SHARED_CREDENTIALS_FILE", "AWS_EC2_METADATA_DISABLED")
    }, "these already had the emulator's values"
    port = urlsplit(emulator.aws.url).port
    assert loaded["AWS_ENDPOINT_URL"] == f"http://host.docker.internal:{port}"
    assert loaded["AWS_ENDPOINT_URL_STS"] == emulator.aws.url
    assert loaded["WFSTATE_TOKEN"] == emulator.token


@pytest.mark.slow
def test_the_emulator_keeps_history(emulator, api_on):
    api = api_on(DynamoStore(emulator.aws.connect(dynamodb_client), TABLE))
    for value in ("old", "new"):
        api.ok("state/set", key="k", value=value)

    earlier = until(lambda: api.ok("state/history", key="k")["versions"][1:])

    assert [version["value"] for version in earlier] == ["old"]


@pytest.mark.slow
def test_a_url_that_names_docker_desktops_host_opens_as_the_manual_says(emulator, monkeypatch):
    for name, value in aws_settings(NOWHERE).items():
        monkeypatch.setenv(name, value)
    S3Files(emulator.aws.connect(s3_client), BUCKET).write("hosted/a.png", b"image", "image/png")
    in_a_container = Emulator(emulator.aws.url.replace("127.0.0.1", "host.docker.internal"))
    url = S3Files(in_a_container.connect(s3_client), BUCKET).download_url("hosted/a.png", 60)
    command = ["curl", "--silent", "--noproxy", "*", "--connect-to", "::127.0.0.1:", url]

    assert subprocess.check_output(command) == b"image"


@pytest.mark.slow
def test_the_emulator_offers_no_service_that_runs_code(emulator):
    with pytest.raises(ClientError):
        emulator.aws.client("lambda").list_functions()


@pytest.mark.slow
def test_stopping_it_frees_its_port_and_leaves_its_settings(tmp_path):
    with emulator_running(tmp_path, os.environ) as emulator:
        port = urlsplit(emulator.aws.url).port

    assert emulator.process.returncode == 0
    assert emulator.settings.exists()
    socket.create_server(("127.0.0.1", port)).close()


def test_a_port_that_is_in_use_is_refused_with_advice(account):
    command = [*COMMAND, "--port", str(account.getsockname()[1])]

    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert result.returncode == 1
    assert "already in use" in result.stderr
    assert "--port" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has Docker's bridge")
def test_a_listener_on_an_interface_has_its_address_and_is_bound_to_it():
    with on_interface("lo", 0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"
        assert listener.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16) == b"lo\0"


def test_the_stream_is_read_anew_when_its_position_has_expired():
    streams, name = Emulator(NOWHERE).client("dynamodbstreams"), "x" * 40
    records = [{"eventName": "INSERT"}]
    with Stubber(streams) as stub:
        stub.add_response("describe_stream", {"StreamDescription": {"Shards": [{"ShardId": name}]}})
        stub.add_response("get_shard_iterator", {"ShardIterator": "old"})
        stub.add_client_error("get_records", "ExpiredIteratorException")
        stub.add_response("get_shard_iterator", {"ShardIterator": "new"})
        page = {"Records": records, "NextShardIterator": "next"}
        stub.add_response("get_records", page, {"ShardIterator": "new"})

        assert list(islice(batches_of(streams, name), 1)) == [records]


def test_a_function_that_sam_local_gave_no_table_calls_nothing(monkeypatch):
    monkeypatch.setenv("AWS_SAM_LOCAL", "true")
    monkeypatch.setenv("TABLE_NAME", "Table")

    with pytest.raises(RuntimeError, match="make emulator"):
        lambdas.services.__wrapped__()


@pytest.mark.parametrize(("sam_local", "mode"), [(True, "disabled"), (False, "preferred")])
def test_sams_made_up_account_does_not_choose_the_tables_host(sam_local, mode, monkeypatch):
    if sam_local:
        monkeypatch.setenv("AWS_SAM_LOCAL", "true")

    assert dynamodb_client().meta.config.account_id_endpoint_mode == mode
