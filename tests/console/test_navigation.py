"""Finding a workflow, and what going elsewhere keeps or would lose."""

from playwright.sync_api import expect

from tests.console.driver import COMMIT, Run

HOLDS_UP_A_RELOAD = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"


def test_enter_opens_the_one_match_and_back_brings_the_search_back(console, run, service, workflow):
    search, heading = console.field("Find a workflow"), console.page.get_by_role("heading", level=1)
    run("state/set", key="cursor", value=1)
    console.sign_in()
    search.fill(f"{workflow}-none")
    search.press("Enter")
    expect(console.page.get_by_text("No workflow matches")).to_be_visible()
    search.fill(workflow[3:].upper())
    search.press("Enter")
    expect(heading).to_have_text(workflow)
    console.field("Search keys and values").fill("curs")
    console.page.go_back()
    expect(search).to_have_value(workflow[3:].upper())

    Run(service, f"{workflow}-2")("state/set", key="cursor", value=1)
    console.press("Refresh")
    expect(console.rows).to_have_count(2)
    search.press("Enter")
    expect(console.page.get_by_role("link", name=workflow, exact=True)).to_be_focused()
    console.page.go_forward()
    expect(console.field("Search keys and values")).to_have_value("curs")
    assert "curs" not in console.page.url


def test_a_workflow_or_set_that_was_never_written_says_so(console, run):
    main = console.page.get_by_role("main")
    console.open()
    expect(main).to_contain_text("If you expected to find something, check its id")
    run("once/mark", set="orders", ids="o-1")
    console.visit(console.link_to(run.workflow, "once") + "&set=order")
    expect(main).to_contain_text("There is no set order")
    expect(main).not_to_contain_text("holds nothing")
    expect(console.button("Clear set")).to_be_disabled()


def test_back_and_reload_ask_before_a_draft_is_lost(console, run):
    run("state/set", key="cursor", value=1)
    console.open()
    console.press("Edit cursor")
    expect(console.field("Value")).to_be_focused()
    assert not console.page.evaluate(HOLDS_UP_A_RELOAD)
    console.field("Value").fill("2")
    assert console.page.evaluate(HOLDS_UP_A_RELOAD)
    console.page.go_back()
    expect(console.dialog).to_contain_text("Your draft has not been saved.")
    console.press("Stay")
    expect(console.field("Value")).to_have_value("2")
    assert console.page.url.endswith(console.link_to(run.workflow))
    console.page.go_back()
    console.press("Leave")
    expect(console.field("Find a workflow")).to_be_visible()
    assert not console.page.evaluate(HOLDS_UP_A_RELOAD)


def test_back_and_reload_ask_while_a_set_is_being_cleared(console, run):
    run("once/mark", set="orders", ids="o-1")
    console.open("once")
    console.ask_to_clear()
    clearing = console.hold("once/forget", lambda: console.press("Clear set"))
    assert console.page.evaluate(HOLDS_UP_A_RELOAD)
    console.page.go_back()
    expect(console.dialog).to_contain_text("A change is under way")
    console.press("Stay")
    clearing.continue_()
    console.expect_outcome("Cleared orders: 1 id made new again.")


def test_nothing_slow_reaches_the_workflow_that_the_user_moved_to(console, run, service, workflow):
    other = Run(service, f"{workflow}-other")
    run("state/set", key="cursor", value=1)
    other("state/set", key="cursor", value=900)
    console.open()

    slow_read = console.hold("workflow/inspect", lambda: console.press("Edit cursor"))
    console.visit(console.link_to(other.workflow))
    expect(console.row("cursor")).to_contain_text("900")
    slow_read.continue_()
    console.press("Edit cursor")
    expect(console.field("Value")).to_have_value("900")

    console.field("Value").fill("901")
    slow_write = console.hold(COMMIT, lambda: console.press("Save"))
    console.page.go_back()
    console.press("Leave")
    expect(console.row("cursor").locator(".value")).to_have_text("1")
    with console.page.expect_response(f"**/{COMMIT}") as reply:
        slow_write.continue_()
    assert reply.value.json()["success"]
    expect(console.notice).to_be_empty()
    assert [run.get_json("cursor"), other.get_json("cursor")] == ["1", "901"]
