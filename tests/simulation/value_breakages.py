"""Plausible mistakes about values, results, `gone`, `limit` and lost confirmations."""

from tests.simulation.breakages import breaks
from wfstate.engine import id_values, ids
from wfstate.engine.id_parts import IdParts
from wfstate.engine.id_records import IdRecord
from wfstate.engine.ids import StoredId
from wfstate.engine.kept import Kept
from wfstate.engine.unit import UnitOfWork
from wfstate.operations.ids import claiming, commands
from wfstate.operations.ids.surveys import Turn

_WRONG = "not the model's|never true"

# Values


@breaks(Kept, "equals", "values", _WRONG)
def comparing_values_by_their_text(_equals, one, other):
    return other is not None and one.in_record == other.in_record


@breaks(id_values.Said, "differs_from", "values", _WRONG)
def taking_no_value_for_null(differs, said, record):
    return differs(said, record._replace(value=record.value or Kept.of(None)))


@breaks(id_values, "intending", "values", _WRONG)
def storing_a_value_when_it_is_claimed(intending, record, said):
    return intending(record, said)._replace(value=said.value or record.value)


@breaks(id_values, "afresh", "values", _WRONG)
def confirming_the_value_that_another_run_claimed(_afresh, record):
    return record._replace(must_repeat=None)


@breaks(IdRecord, "kept_until", "values", f"{_WRONG}|purged early|left behind")
def purging_an_unfinished_id_that_has_a_value(kept_until, record):
    return kept_until(record._replace(value=None, result=None, pending=None, removing=None))


@breaks(IdParts, "follow", "values", "purged early|left behind")
def leaving_a_large_value_its_old_expiry(follow, parts, stored, replaced, new):
    if replaced and new:
        replaced = replaced._replace(status=new.status, expires_at=new.expires_at)
    follow(parts, stored, replaced, new)


@breaks(UnitOfWork, "delete_part", "values", "left behind")
def leaving_a_large_value_behind(delete, work, address, *size):
    if not address.name.startswith("kept#"):
        delete(work, address, *size)


@breaks(IdRecord, "indexes", "values", "never true")
def leaving_a_pending_removal_out_of_the_index(indexes, record):
    return indexes(record._replace(removing=None))


@breaks(IdRecord, "has_parts", "items", "index of failed or parked ids")
def indexing_the_failures_only_of_ids_that_have_values(_has_parts, record):
    return not record.is_plain


# Results


@breaks(id_values, "with_result", "values", _WRONG)
def dropping_a_result_when_none_is_given(_with_result, record, said):
    return record._replace(result=said.result)


@breaks(StoredId, "keep_result", "values", _WRONG)
def dropping_the_result_of_a_failure(_keep, _stored, _said):
    pass


@breaks(claiming, "_previous_of", "values", _WRONG)
def showing_the_pending_value_as_the_previous(previous_of, stored):
    pending = stored.record and stored.record.pending
    return previous_of(stored) | ({"value": stored.read(pending)} if pending else {})


# Ids that are gone


@breaks(StoredId, "_bury", "values", _WRONG)
def forgetting_who_removed_an_id(bury, stored, _removal):
    bury(stored, None)


@breaks(id_values, "intending", "values", _WRONG)
def removing_an_id_that_has_come_back(intending, record, said):
    return intending(record, said)._replace(removing=said.is_gone or record.removing)


# Lost confirmations


@breaks(StoredId, "distrust", "values", "never true")
def trusting_an_id_after_a_lost_confirmation(_distrust, _stored):
    pass


@breaks(StoredId, "distrust", "values", "never true")
def trusting_a_removal_after_a_lost_confirmation(distrust, stored):
    if stored.record:
        distrust(stored)


@breaks(StoredId, "confirm", "values", _WRONG)
def letting_the_holder_finish_what_a_stalled_run_may_have_undone(confirm, stored, *arguments):
    stored.record = stored.record._replace(must_repeat=None)
    confirm(stored, *arguments)


@breaks(ids, "FORGOTTEN_MEMORY_MS", "values", _WRONG)
def remembering_a_removal_for_just_an_hour(milliseconds):
    return milliseconds // 24


# The limit, and the look before a write


@breaks(claiming._Allowance, "admits", "values", "passed its limit")
def claiming_past_the_limit(_admits, _allowance, _stored):
    return True


@breaks(claiming._Allowance, "come_to", "values", "stopped short")
def spending_the_limit_on_a_commit_that_failed(come_to, allowance, stored):
    spent = allowance._left_after
    allowance._left_after = {f"was {name}": room for name, room in spent.items()}
    come_to(allowance, stored)


@breaks(commands, "look_then_move", "values", "passed over an id that it held")
def counting_held_ids_where_they_come(look_then_move, pager, looks, moves):
    def as_free(look):
        def apply(workspace):
            return Turn.FREE if (seen := look.apply(workspace)) is Turn.HELD else seen

        return look._replace(apply=apply)

    return look_then_move(pager, list(map(as_free, looks)), moves)


@breaks(commands, "look_then_move", "value batches", "refusal or `unavailable`")
def refusing_an_item_after_earlier_ids_were_written(_look_then_move, pager, _looks, moves):
    store, outcomes = pager._engine.store, []
    for results in pager.in_commits(moves):
        outcomes, store.wrote = outcomes + results, False
    return outcomes
