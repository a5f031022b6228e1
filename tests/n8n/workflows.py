"""Writing n8n workflows briefly."""

import json
from itertools import pairwise

NODE = "n8n-nodes-wfstate.wfstate"
CREDENTIALS = {"wfstateApi": {"id": None, "name": "wfstate"}}
TO_ERROR_OUTPUT = {"onError": "continueErrorOutput"}
TO_REGULAR_OUTPUT = {"onError": "continueRegularOutput"}
CONTINUE_SETTINGS = [TO_ERROR_OUTPUT, TO_REGULAR_OUTPUT, {"continueOnFail": True}]
RETRYING = {"retryOnFail": True, "maxTries": 3, "waitBetweenTries": 10}

_RESOURCES = {"once": "claim", "workflow": "commit"}
_OTHER_RESOURCES = {
    "once/add": "item",
    "once/take": "item",
    "storage/host-file": "file",
    "workflow/throttle": "rate",
}


def stock(name, kind, version=1, /, **parameters):
    kind = kind if "." in kind else f"n8n-nodes-base.{kind}"
    return {"name": name, "type": kind, "typeVersion": version, "parameters": parameters}


def wfstate(name, operation, /, **parameters):
    family = operation.partition("/")[0]
    resource = _OTHER_RESOURCES.get(operation, _RESOURCES.get(family, family))
    node = stock(name, NODE, resource=resource, operation=operation, **parameters)
    return node | {"credentials": CREDENTIALS}


def code(name, script):
    return stock(name, "code", 2, jsCode=script)


def given(*items):
    return code("Items", f"return {json.dumps(items)}.map((json) => ({{ json }}));")


def with_ids(*ids):
    return given(*({"id": each} for each in ids))


def fetch(url):
    return stock("Fetch", "httpRequest", 4.2, method="GET", url=url, options={})


def send(site, body="={{ $json }}"):
    request = {"sendBody": True, "specifyBody": "json", "jsonBody": body, "options": {}}
    return stock("Send", "httpRequest", 4.2, method="POST", url=f"{site.url}/alerts", **request)


def aggregate():
    return stock("Aggregate", "aggregate", aggregate="aggregateAllItemData", options={})


def sort_down():
    fields = {"sortField": [{"fieldName": "id", "order": "descending"}]}
    return stock("Sort", "sort", sortFieldsUi=fields, options={})


def node_that_throws():
    """For all its items at once, as a node does whose credential is missing."""
    return stock("Broken", "sort", options={})


def chain(*nodes, branches=(), start=None):
    """Each node leads to the next, from a manual trigger.

    A branch is a node's name, one of its outputs, and then nodes or the names of nodes.
    """
    main = [start or stock("Start", "manualTrigger"), *nodes]
    listed, connections = {}, {}
    for row, (first, output, *rest) in enumerate([(main[0], 0, *main[1:]), *branches]):
        line = [first, *rest]
        for node in line:
            if isinstance(node, dict):
                listed[node["name"]] = node | {"position": [220 * len(listed), 200 * row]}
        names = [node["name"] if isinstance(node, dict) else node for node in line]
        for at, (source, target) in enumerate(pairwise(names)):
            outputs = connections.setdefault(source, {"main": []})["main"]
            index = 0 if at else output
            outputs += [[] for _ in range(index + 1 - len(outputs))]
            outputs[index].append({"node": target, "type": "main", "index": 0})
    return {
        "name": "Test",
        "nodes": list(listed.values()),
        "connections": connections,
        "settings": {"executionOrder": "v1"},
        "pinData": {},
    }
