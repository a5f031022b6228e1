"""The Lambda handlers against ministack, with their logs and metrics on."""

import base64
import json
import os
import shutil
import subprocess
import sys
import uuid
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import boto3
from aws_lambda_powertools.utilities.idempotency import (
    DynamoDBPersistenceLayer,
    idempotent_function,
)
from botocore.loaders import Loader

from benchmarks.measuring import (
    SCOPE,
    Row,
    functions_on_ministack,
    peak_megabytes,
    scratch,
    seconds_for,
    side_by_side,
)
from tests.files.samples import png_of
from tests.support.api import http_event
from tests.support.processes import BIN, ROOT
from wfstate.aws.dynamodb import expression_for
from wfstate.lambdas.operations import handler_for
from wfstate.operations.files import images
from wfstate.operations.ids import claiming, once
from wfstate.operations.keys import state
from wfstate.rules.limits import FILE_BYTES
from wfstate.store.port import LiveAtVersion

_BARE_GET = """
import boto3, os
key = {"pk": {"S": "bare"}, "sk": {"S": "k"}}
boto3.client("dynamodb").get_item(TableName=os.environ["TABLE_NAME"], Key=key, ConsistentRead=True)
"""
_USUAL_GET = """
import json, os, sys
import boto3
from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.utilities.parser import event_parser
from pydantic import BaseModel

logger, metrics, dynamodb = Logger(), Metrics(namespace="bench"), boto3.client("dynamodb")

class Request(BaseModel):
    owner: str
    workflowId: str
    key: str

@metrics.log_metrics
@event_parser(model=Request)
def handler(event, context):
    key = {"pk": {"S": event.workflowId}, "sk": {"S": event.key}}
    reply = dynamodb.get_item(TableName=os.environ["TABLE_NAME"], Key=key, ConsistentRead=True)
    logger.info("call")
    metrics.add_metric("Calls", "Count", 1)
    return reply.get("Item")

with open(sys.argv[1]) as event:
    handler(json.load(event), None)
"""
_FUNCTION = """
import json, sys
from functions.{name}.app import handler
with open(sys.argv[1]) as event:
    response = handler(json.load(event), None)
assert response.get("success") or response["statusCode"] == 200, response
"""
_THEN_WAIT = "print('finished', file=sys.stderr, flush=True); sys.stdin.read()"


def claims() -> Iterator[Row]:
    def new_ids() -> list[str]:
        return [uuid.uuid4().hex for _ in range(1000)]

    def ours() -> None:
        claim = handler_for(claiming.claim)({**SCOPE, "set": "s", "ids": new_ids()}, None)
        held = {"set": "s", "ids": claim["claimed"], "token": claim["token"]}
        assert len(handler_for(once.confirm)({**SCOPE, **held}, None)["confirmed"]) == 1000

    with functions_on_ministack(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Couldn't determine the remaining time")
        records = DynamoDBPersistenceLayer(
            os.environ["TABLE_NAME"], key_attr="pk", sort_key_attr="sk"
        )

        @idempotent_function(data_keyword_argument="item", persistence_store=records)
        def handle(item: str) -> bool:
            return True

        def theirs() -> None:
            for item in new_ids():
                handle(item=item)

        mine, other = side_by_side(3, partial(seconds_for, ours), partial(seconds_for, theirs))
    yield Row(
        "Claim and confirm 1,000 new ids, against Powertools' idempotency utility",
        f"{other / mine:.1f}x faster ({mine:.2f} s, {other:.2f} s)",
        "at least 7x",
        other / mine >= 7,
    )


def warm() -> Iterator[Row]:
    get, set_ = handler_for(state.get), handler_for(state.set_)

    def ours() -> None:
        version = get({**SCOPE, "key": "k"}, None)["version"]
        set_({**SCOPE, "key": "k", "value": version, "expectedVersion": version}, None)

    with functions_on_ministack():
        client, table = boto3.client("dynamodb"), os.environ["TABLE_NAME"]
        set_({**SCOPE, "key": "k", "value": 0}, None)
        # The baseline reads and writes a copy of the same item, under the same condition.
        (entry,) = [row for row in client.scan(TableName=table)["Items"] if "value" in row]
        key = {"pk": {"S": "bare"}, "sk": entry["sk"]}
        client.put_item(TableName=table, Item={**entry, **key})

        def bare() -> None:
            item = client.get_item(TableName=table, Key=key, ConsistentRead=True)["Item"]
            version = int(item["version"]["N"])
            client.put_item(
                TableName=table,
                Item={**item, "version": {"N": str(version + 1)}, "value": {"S": str(version)}},
                **expression_for(LiveAtVersion(version, 0)),
            )

        mine, other = side_by_side(1000, partial(seconds_for, ours), partial(seconds_for, bare))
    yield Row(
        "Warm Get, then Set at that version, against bare boto3",
        f"{mine / other:.2f}x the time ({mine * 1000:.2f} ms, {other * 1000:.2f} ms)",
        "at most 1.25x",
        mine / other <= 1.25,
    )


def cold() -> Iterator[Row]:
    def to_first_answer(packages: Path, script: str, *arguments: str) -> float:
        # -S leaves out every installed package. As on Lambda, no bytecode is saved.
        python = ["env", f"PYTHONPATH={packages}", python313, "-S", "-B"]
        start = partial(_run_until_finished, script, *arguments, python=python)
        processes = []
        seconds = seconds_for(lambda: processes.append(start()))
        processes[0].communicate()
        return seconds

    with functions_on_ministack(), scratch() as folder:
        python313, layer, untrimmed = _build_layer(folder)
        (event := folder / "event.json").write_text(json.dumps({**SCOPE, "key": "k"}))
        mine, usual, other, other_trimmed = side_by_side(
            25,
            partial(to_first_answer, layer, _FUNCTION.format(name="state_get"), str(event)),
            partial(to_first_answer, untrimmed, _USUAL_GET, str(event)),
            partial(to_first_answer, untrimmed, _BARE_GET),
            partial(to_first_answer, layer, _BARE_GET),
        )
    yield Row(
        "Fresh process to first answer of `state_get`, against boto3, Powertools and pydantic",
        f"{mine / usual:.2f}x the time ({mine * 1000:.0f} ms, {usual * 1000:.0f} ms)",
        "at most 0.85x",
        mine / usual <= 0.85,
    )
    yield Row(
        "The same, against bare boto3",
        f"{mine / other:.2f}x the time ({mine * 1000:.0f} ms, {other * 1000:.0f} ms)",
    )
    yield Row(
        "The same, against boto3 trimmed as the layer's is",
        f"{mine / other_trimmed:.2f}x the time ({other_trimmed * 1000:.0f} ms)",
    )


def _build_layer(folder: Path) -> tuple[str, Path, Path]:
    """Lambda's Python, the layer, and a copy of it that has all of botocore's data."""
    # pyenv offers a version only once it is named.
    tools = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "PYENV_VERSION": "3.13"}
    run = partial(subprocess.check_output, env=os.environ | tools, text=True)
    run(["make", "-C", ROOT / "layers/core", f"ARTIFACTS_DIR={folder}"], stderr=subprocess.STDOUT)
    found = run([BIN / "uv", "python", "find", "--no-project", "3.13"]).strip()
    # What was found may be a script that starts Python, and would be timed too.
    python313 = run([found, "-c", "import sys; print(sys.executable)"]).strip()

    layer, untrimmed = folder / "python", folder / "untrimmed"
    shutil.copytree(layer, untrimmed)
    shutil.rmtree(untrimmed / "botocore/data")
    shutil.copytree(Loader.BUILTIN_DATA_PATH, untrimmed / "botocore/data")
    return python313, layer, untrimmed


def function_memory() -> Iterator[Row]:
    with functions_on_ministack() as stack:
        ticket = handler_for(images.upload_file)({**SCOPE, "sizeBytes": FILE_BYTES}, None)
        name = ticket["url"].partition("/files/")[2].partition("?")[0]
        stack.client("s3").put_object(Bucket="files", Key=name, Body=png_of(FILE_BYTES))
        inline = json.dumps({"value": base64.b64encode(png_of(4_400_000)).decode()})
        cases = [
            ("a key function", "state_set", {**SCOPE, "key": "k", "value": "v" * 8000}, 128),
            ("a function hosting 4.4 MB inline", "storage_host_file", http_event(inline), 256),
            (
                "a function hosting a 16 MiB upload",
                "storage_host_file",
                {**SCOPE, "uploadId": ticket["uploadId"]},
                256,
            ),
        ]
        for what, function, event, most in cases:
            with scratch() as folder:
                (path := folder / "event.json").write_text(json.dumps(event))
                process = _run_until_finished(_FUNCTION.format(name=function), str(path))
                peak = peak_megabytes(process.pid)
                process.communicate()
            yield Row(f"Peak memory of {what}", f"{peak:.0f} MB", f"under {most} MB", peak < most)


def _run_until_finished(
    script: str, *arguments: str, python: Sequence[str] = (sys.executable,)
) -> "subprocess.Popen[str]":
    """The process stays alive after its work, so that its exit is not timed."""
    command = [*python, "-c", f"import sys\n{script}\n{_THEN_WAIT}", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    process = subprocess.Popen(command, text=True, **pipes)
    assert process.stderr
    said = process.stderr.readline()
    assert said == "finished\n", said + process.communicate()[1]
    return process
