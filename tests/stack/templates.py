"""The project's templates, and reading what they declare."""

import json
import subprocess
from functools import cache
from pathlib import Path

from tests.support.processes import ROOT, tool_venv
from tools.generate.stack import OTHER_FUNCTIONS
from wfstate.operations.catalogue import OPERATIONS

PATHS = {
    "wfstate": ROOT / "template.yaml",
    "step_functions": ROOT / "examples/step_functions/template.yaml",
    "eventbridge": ROOT / "examples/eventbridge/template.yaml",
    "taking": ROOT / "examples/eventbridge/taking.yaml",
}
FOLDERS = sorted([*OTHER_FUNCTIONS, *(operation.folder for operation in OPERATIONS.values())])


@cache
def _translated():
    command = [tool_venv("sam") / "python", Path(__file__).with_name("translate.py")]
    output = subprocess.check_output([*command, *PATHS.values()])
    return dict(zip(PATHS, map(json.dumps, json.loads(output)), strict=True))


def translated(name):
    """A fresh copy of a template, after the SAM transform."""
    return json.loads(_translated()[name])


def of_type(template, kind):
    """The properties of each such resource, by logical id."""
    return {
        name: resource.get("Properties", {})
        for name, resource in template["Resources"].items()
        if resource["Type"] == f"AWS::{kind}"
    }


def logical_id(snake_case):
    return snake_case.title().replace("_", "")


def routes(template):
    """Each route of the API's OpenAPI body, by route key."""
    paths = template["Resources"]["Api"]["Properties"]["Body"]["paths"]
    return {
        f"{'ANY' if method.endswith('any-method') else method.upper()} {path}": route
        for path, methods in paths.items()
        for method, route in methods.items()
    }


def authorizer(template):
    body = template["Resources"]["Api"]["Properties"]["Body"]
    return body["components"]["securitySchemes"]["Token"]["x-amazon-apigateway-authorizer"]


def sample_event(folder):
    return json.loads((ROOT / "events" / f"{folder}.json").read_text())


def sweep_seconds(template):
    (timer,) = of_type(template, "Events::Rule").values()
    assert timer["Targets"][0]["Arn"] == {"Fn::GetAtt": ["Sweep", "Arn"]}
    count, unit = timer["ScheduleExpression"].removeprefix("rate(").split()
    return int(count) * (3600 if unit.startswith("hour") else 60)
