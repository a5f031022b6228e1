"""Everything that is generated. A client in another language is one more target."""

import json
from collections.abc import Callable, Collection

from tools.generate import n8n_node, python_client, stack, typescript_client
from tools.generate.output import Output
from wfstate.gateway import openapi
from wfstate.runner.declaration import Operation


def api_description(operations: Collection[Operation]) -> Output:
    return Output({"docs/openapi.json": json.dumps(openapi.document(operations), indent=2) + "\n"})


TARGETS: tuple[Callable[[Collection[Operation]], Output], ...] = (
    stack.handlers,
    stack.sample_events,
    stack.template,
    api_description,
    python_client.package,
    typescript_client.package,
    n8n_node.core,
    n8n_node.docs_page,
)
