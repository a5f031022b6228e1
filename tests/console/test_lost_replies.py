"""Replies that are lost, or that never come."""

import pytest
from playwright.sync_api import expect

from tests.console.driver import COMMIT


def test_a_save_that_times_out_is_resent_and_applies_once(console, run):
    def time_out(route):
        route.fetch()
        route.fulfill(status=504, json={"message": "Endpoint request timed out"})

    run("storage/set", key="price", value=1)
    console.open("storage")
    console.page.route(f"**/{COMMIT}", time_out, times=1)
    console.draft("price", "2")
    console.save()
    first, second = console.bodies_sent_to(COMMIT)
    assert first == second
    console.save("Undo", says="Undone")
    assert run.value_of("price", "storage") == 1


def test_saving_again_after_a_lost_reply_tells_what_became_of_the_first(console, run):
    def save_unanswered_and_let_a_run_write(text, theirs):
        console.draft("cursor", text)
        console.lose_reply(COMMIT)
        console.press("Save")
        console.expect_alert("may or may not have been made")
        run("state/set", key="cursor", value=theirs)

    run("state/set", key="cursor", value=1)
    console.open()
    save_unanswered_and_let_a_run_write("2", theirs=3)
    console.save(says="Saved cursor as version 2. The first reply was lost")
    assert run.value_of("cursor") == 3

    save_unanswered_and_let_a_run_write("4", theirs=5)
    console.field("Value").fill("6")
    console.press("Save")
    console.expect_alert("This draft was not saved, but your earlier one may have been.")
    console.press("Cancel")
    expect(console.dialog).to_contain_text("may or may not have been made")
    console.save("Close", says="may or may not have been made")
    assert run.value_of("cursor") == 5


@pytest.mark.parametrize(
    ("first", "second", "stored"),
    [
        (('"a"', ""), (None, ""), ["a", "b"]),
        (('"a"', ""), ('"b"', ""), ["a"]),
        ((None, "x"), (None, "y"), ["a", "b", "y"]),
    ],
    ids=["unticked", "another ticked", "another added"],
)
def test_a_list_ends_as_its_last_draft_after_a_lost_reply(console, run, first, second, stored):
    def edit(ticked, added):
        for entry in ('"a"', '"b"'):
            console.field(entry).set_checked(entry == ticked)
        console.field("Add an entry").fill(added)
        console.press("Save")

    run("storage/set", key="l", value=["a", "b"])
    console.open("storage")
    console.press("Edit l")
    console.lose_reply(COMMIT)
    edit(*first)
    console.expect_alert("may or may not have been made")
    edit(*second)
    console.expect_alert("your earlier one may have been")
    console.overwrite()
    assert run.value_of("l", "storage") == stored


def test_a_merge_whose_reply_was_lost_is_undone_exactly(console, run):
    run("storage/set", key="l", value=["a", "b"])
    console.open("storage")
    console.press("Edit l")
    console.field('"a"').check()
    run("storage/append-unique", key="l", value="theirs")
    refused = console.hold(COMMIT, lambda: console.press("Save"))
    console.lose_reply(COMMIT)
    refused.continue_()
    console.expect_alert("may or may not have been made")
    console.save(says="The first reply was lost")
    console.save("Undo", says="Undone")
    assert run.value_of("l", "storage") == ["a", "b", "theirs"]


def test_a_hung_save_can_be_given_up_and_sent_again(console, run):
    run("state/set", key="cursor", value=1)
    console.open()
    console.draft("cursor", "2")
    console.hold(COMMIT, lambda: console.press("Save"))
    console.page.clock.fast_forward(1000)
    console.press("Stop waiting")
    console.expect_alert("may or may not have been made")
    expect(console.field("Value")).to_be_editable()
    console.save(says="version 2")


def test_a_count_is_a_lower_bound_once_a_reply_is_lost(console, run):
    run("once/mark", set="orders", ids=["a", "b"])
    console.open("once")
    console.ask_to_clear()
    console.lose_reply("once/forget")
    console.press("Clear set")
    console.expect_alert("may or may not have been made")
    run("once/mark", set="orders", ids="c")
    console.save("Clear set", says="Cleared orders: at least 1 id made new again.")


def test_a_token_whose_reply_is_lost_is_not_made_twice_unasked(console, run, workflow):
    run("state/set", key="cursor", value=1)
    console.visit("#/tokens")
    console.sign_in()
    console.press("Create token")
    console.field("Workflow id").fill(workflow)
    console.lose_reply("tokens/create")
    console.press("Create")
    console.expect_alert("nobody has that token: revoke it")
    console.press("Cancel")
    console.press("Close")
    expect(console.rows.filter(has_text=workflow)).to_have_count(1)
