"""How a workflow's execution ended, read from n8n's own record of it."""

from typing import NamedTuple


class Execution(NamedTuple):
    id: str
    error: str | None
    """Why the execution failed, in n8n's words."""
    runs: dict
    """Each node's runs, by its name."""

    @classmethod
    def read(cls, execution_id, result):
        error = result.get("error")
        reason = error and f"{error['message']} {error.get('description') or ''}"
        return cls(execution_id, reason, result["runData"])

    def succeeded(self):
        assert self.error is None, self.error
        return self

    def items(self, node, output=0):
        outputs = (run.get("data", {}).get("main", []) for run in self.runs.get(node, []))
        return [item for each in outputs for items in each[output:][:1] for item in items or []]

    def json(self, node, output=0):
        return [item["json"] for item in self.items(node, output)]

    def field(self, name, node, output=0):
        return [each.get(name) for each in self.json(node, output)]

    def hints(self, node):
        return " ".join(hint["message"] for run in self.runs[node] for hint in run["hints"])
