"""`once/add`: items, which wait with a payload until they are done."""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from wfstate.engine.ids import StoredId
from wfstate.operations.ids.commands import Outcomes, over_ids
from wfstate.operations.ids.entries import Payload, SentId
from wfstate.operations.ids.requests import SetRequest
from wfstate.rules import keys
from wfstate.rules.expiry import milliseconds
from wfstate.rules.problems import InvalidRequest
from wfstate.rules.text import trim
from wfstate.runner.call import Call
from wfstate.runner.declaration import Resend, id_write
from wfstate.runner.fields import Batch, Delay, Flag, Name, Time, named_by, prepared_by, structured
from wfstate.runner.models import NestedModel, refuse
from wfstate.runner.plans import REPLAYED, Plan


def _read_new_id(sent: SentId, name: str) -> SentId:
    """Check the id but return it unchanged, because a reply gives an id back as it was sent."""
    keys.new_id(sent, name, name)
    return sent


def _as_list(given: Any, name: str) -> list[Any]:
    listed = structured(given, name)
    if not isinstance(listed, list | dict):
        refuse(name, given, "a list of objects, each with an id")
    return listed if isinstance(listed, list) else [listed]


class NewItem(NestedModel):
    id: Annotated[SentId, named_by(_read_new_id)]
    payload: Payload = None


class AddRequest(SetRequest):
    items: Annotated[Batch[NewItem], prepared_by(_as_list)] = Field(
        description="Up to 1,000, each with an id and perhaps a payload of any JSON."
    )
    delay: Delay | None = Field(None, description="How long the items wait before they are free.")
    at: Time | None = Field(
        None,
        description="In place of delay: when they are free, in epoch milliseconds or as a time "
        "with a zone, such as 2027-01-15T08:00:00Z.",
    )
    replace: Flag = Field(
        False, description="Give each id this payload and this delay, even an item or a done id."
    )
    idempotency_key: Name | None = Field(
        None, description="With replace: for 24 hours, the same request changes nothing."
    )

    @property
    def applies_once(self) -> bool:
        return not self.replace or super().applies_once

    def not_before(self, now: int) -> int | None:
        return self.at if self.delay is None else now + milliseconds(self.delay)

    def by_id(self) -> dict[str, NewItem]:
        """Map each id to its item. The first of any repeats counts, or with `replace` the last."""
        items: dict[str, NewItem] = {}
        for item in self.items:
            if (name := trim(str(item.id))) not in items or self.replace:
                items[name] = item
        return items

    def in_fingerprint(self, attribute: str) -> Any:
        if attribute != "items":
            return super().in_fingerprint(attribute)
        return {name: {"id": it.id, "payload": it.payload} for name, it in self.by_id().items()}


class AddResponse(TypedDict):
    added: list[SentId]
    seen: list[SentId]
    replayed: NotRequired[bool]


@id_write(
    "once/add",
    resend=Resend.WITH_IDEMPOTENCY_KEY,
    example={"set": "orders", "items": [{"id": "order-1", "payload": {"total": 60}}]},
    if_unknown="Send the request again. But if it has replace and no idempotencyKey, inspect its "
    "ids first, since a resend could undo a later Add.",
)
def add(call: Call, request: AddRequest) -> Plan[AddResponse]:
    """Keep items until they are done. Without replace, items and done ids are passed over."""
    if request.delay is not None and request.at is not None:
        raise InvalidRequest("at", "delay and at both say when the items are free. Send only one.")
    set_name, items = request.set_name, request.by_id()

    def decide(stored: StoredId) -> str:
        if not request.replace and (stored.is_item or stored.status == "done"):
            return "seen"
        move = stored.replace if request.replace else stored.add
        move(items[stored.id].payload, request.not_before(stored.now))
        return "added"

    def reply(outcomes: Outcomes) -> AddResponse:
        response = AddResponse(added=outcomes[REPLAYED] + outcomes["added"], seen=outcomes["seen"])
        if outcomes[REPLAYED] and not outcomes["added"]:
            response["replayed"] = True
        return response

    ids = {once_id: item.id for once_id, item in items.items()}
    if not request.replace:
        return over_ids(call, set_name, ids, decide, reply, to_slide=lambda _: True)
    return over_ids(
        call,
        set_name,
        ids,
        decide,
        reply,
        is_replay=lambda response: "replayed" in response,
        has_receipt=True,
    )
