"""`once/*`: finishing claimed ids, giving them back, marking ids and forgetting them."""

from typing import Annotated, get_args

from pydantic import Field
from typing_extensions import TypedDict

from wfstate.engine.id_records import Status
from wfstate.engine.id_values import Said
from wfstate.engine.ids import StoredId
from wfstate.operations.ids.commands import Needs, Outcomes, count_over, held_by, over_ids
from wfstate.operations.ids.entries import Entries, SentId, ToMark, item_with_a_value
from wfstate.operations.ids.requests import AnyIds, HeldRequest, HolderRequest, SomeOrAllRequest
from wfstate.operations.ids.surveys import Turn
from wfstate.rules import limits
from wfstate.rules.problems import ConditionFailed, InvalidRequest, quoted
from wfstate.runner import permissions
from wfstate.runner.call import Call
from wfstate.runner.declaration import Resend, id_write, settling
from wfstate.runner.fields import Flag, Ttl, choice, whole_number
from wfstate.runner.plans import Plan
from wfstate.runner.request import Request


class Remembering(Request):
    ttl: Ttl | None = Field(
        None, description="How long to remember a done id. Without it, until it is forgotten."
    )
    sliding: Flag = Field(
        False, description="Count the ttl from the last claim, mark or add that meets the id."
    )

    def ttl_ms(self) -> int | None:
        if self.sliding and self.ttl is None:
            raise InvalidRequest("sliding", "sliding needs a ttl. With none, an id stays for ever.")
        return None if self.ttl is None else int(self.ttl) * limits.SECOND_MS


class ConfirmRequest(HeldRequest, Remembering):
    pass


class ConfirmResponse(TypedDict):
    confirmed: list[SentId]
    lost: list[SentId]


@settling("once/confirm", example={"set": "alerts", "ids": ["tx-1"], "token": "run-1"})
def confirm(call: Call, request: ConfirmRequest) -> Plan[ConfirmResponse]:
    """Record claimed ids as done, even late, unless someone else has taken them."""
    ttl_ms = request.ttl_ms()
    set_name, entries = request.set_name, Entries.of(request.ids)

    def is_lost(stored: StoredId) -> bool:
        return not stored.was_last_taken_by(call.holder)

    def decide(stored: StoredId) -> str:
        said = entries.about(stored)
        if stored.status == "done" or stored.was_settled_by(call.holder):
            stored.keep_result(said)
        elif stored.record:
            # It may have become an item since it was claimed, and the work must still be recorded.
            said = Said(result=said.result) if stored.is_item else said
            stored.confirm(ttl_ms, request.sliding, said)
        return "confirmed"

    def reply(outcomes: Outcomes) -> ConfirmResponse:
        return ConfirmResponse(confirmed=outcomes["confirmed"], lost=outcomes["lost"])

    needs = held_by(call.holder)
    return over_ids(
        call, set_name, entries.ids, decide, reply, needs, is_lost=is_lost, settles=True
    )


class ReleaseResponse(TypedDict):
    released: list[SentId]
    lost: list[SentId]


@settling("once/release", example={"set": "alerts", "ids": ["tx-2"], "token": "run-1"})
def release(call: Call, request: HeldRequest) -> Plan[ReleaseResponse]:
    """Give claimed ids back, for another run to take at once."""
    set_name, entries = request.set_name, Entries.of(request.ids)

    def decide(stored: StoredId) -> str:
        if stored.is_held_by(call.holder):
            stored.release()
        is_released = stored.status == "released" and stored.was_last_taken_by(call.holder)
        if not (is_released or stored.was_settled_by(call.holder)):
            return "lost"
        stored.keep_result(entries.about(stored))
        return "released"

    def reply(outcomes: Outcomes) -> ReleaseResponse:
        return ReleaseResponse(released=outcomes["released"], lost=outcomes["lost"])

    return over_ids(call, set_name, entries.ids, decide, reply, held_by(call.holder), settles=True)


class MarkRequest(HolderRequest, Remembering):
    ids: ToMark = Field(
        description="One id, or a list of up to 1,000. An id may be {id, value, result}, and is "
        "new again if its value differs."
    )


class MarkResponse(TypedDict):
    new: list[SentId]
    seen: list[SentId]
    replayed: list[SentId]
    token: str


# A resend needs the same holder. With a new one, it would report its own ids as `seen`.
@id_write(
    "once/mark",
    resend=Resend.WITH_TOKEN,
    example={"set": "alerts", "ids": ["tx-3"], "ttl": "1d"},
)
def mark(call: Call, request: MarkRequest) -> Plan[MarkResponse]:
    """Claim and confirm in one step."""
    ttl_ms = request.ttl_ms()
    set_name, entries = request.set_name, Entries.of(request.ids, may_be_new=True)
    request.refuse_an_id_as_holder(entries.ids)

    def look(stored: StoredId) -> str | Turn:
        record, is_ours = stored.record, stored.was_last_taken_by(call.holder)
        # If this call has written, the id has only just become an item. It is not refused then,
        # because a refusal would tell the caller that nothing was written.
        if entries.would_give_an_item_a_value(stored) and not call.engine.store.wrote:
            raise item_with_a_value(stored)
        if stored.is_changed_by(entries.about(stored)):
            return Turn.FREE
        if record and record.status == "done":
            is_resend = is_ours and stored.is_before(record.updated_at + limits.RECEIPT_MS)
            return "replayed" if is_resend else "seen"
        if stored.is_item or not (stored.is_free or stored.is_held_by(call.holder)):
            return "seen"
        return Turn.FREE

    def decide(stored: StoredId) -> str:
        if not isinstance(outcome := look(stored), Turn):
            return outcome
        stored.mark(call.holder, ttl_ms, request.sliding, entries.about(stored))
        return "new"

    def is_unseen(stored: StoredId) -> bool:
        return isinstance(look(stored), Turn) and stored.status != "claimed"

    def reply(outcomes: Outcomes) -> MarkResponse:
        seen = set(outcomes["seen"])
        return MarkResponse(
            new=[sent for sent in entries.ids.values() if sent not in seen],
            seen=outcomes["seen"],
            replayed=outcomes["replayed"],
            token=call.holder,
        )

    def is_replay(response: MarkResponse) -> bool:
        """Refusing this resend would leave its ids marked, and nobody would handle them."""
        return bool(response["new"]) and response["new"] == response["replayed"]

    return over_ids(
        call,
        set_name,
        entries.ids,
        decide,
        reply,
        Needs("an unseen id", is_unseen),
        to_slide=lambda stored: not stored.is_changed_by(entries.about(stored)),
        slide_ms=ttl_ms if request.sliding else None,
        look=look if entries.are_about_the_source else None,
        is_replay=is_replay,
    )


class ForgetRequest(SomeOrAllRequest):
    ids: AnyIds | None = Field(None, description="One id, or a list of up to 1,000.")
    expected_status: Annotated[str, choice(*get_args(Status))] | None = Field(
        None, description="With one id: forget it only if it has this status."
    )
    expected_updated_at: Annotated[int, whole_number(0)] | None = Field(
        None, description="With one id: forget it only if this is still its updatedAt."
    )

    @property
    def is_conditional(self) -> bool:
        return self.expected_status is not None or self.expected_updated_at is not None

    def check_expected(self, stored: StoredId) -> None:
        if not (
            stored.record
            and self.expected_status in (None, stored.status)
            and self.expected_updated_at in (None, stored.record.updated_at)
        ):
            raise ConditionFailed(
                f"{quoted(stored.id)} has changed, and its status is {stored.status}. "
                "Inspect it again and decide from what is there now.",
                ids={stored.id: stored.status},
            )


class ForgetResponse(TypedDict):
    forgotten: int
    cursor: str | None


@id_write(
    "once/forget",
    resend=Resend.IF_UNWRITTEN,
    permissions=permissions.MOVE_IDS | permissions.QUERY,
    example={"set": "alerts", "ids": ["tx-3"]},
    if_unknown="A resend finishes the job, but also forgets those ids that were taken again since.",
)
def forget(call: Call, request: ForgetRequest) -> Plan[ForgetResponse]:
    """Forget some ids, or a whole set, so that they are new again."""
    # Several ids may take several commits, so a refusal could not promise that none was forgotten.
    if request.is_conditional and len(request.ids or []) != 1:
        raise InvalidRequest("ids", "expectedStatus and expectedUpdatedAt go with exactly one id.")

    def move(stored: StoredId) -> bool:
        if request.is_conditional:
            request.check_expected(stored)
        was_known = stored.record is not None
        # An id that looks expired is forgotten too, because only the condition on that write proves
        # that it has not been renewed since it was read.
        stored.forget()
        return was_known

    def reply(count: int, cursor: str | None) -> ForgetResponse:
        return ForgetResponse(forgotten=count, cursor=cursor)

    return count_over(call, request, move, reply, _KNOWN)


_KNOWN = Needs("a known id", lambda stored: stored.record is not None)
