"""The keyboard, narrow screens and the two colour schemes."""

from playwright.sync_api import expect

OVERFLOWING = """
[...document.querySelectorAll("html, main, dialog, .dialog-body, pre, table, .notices > *")]
  .filter((each) => each.scrollWidth > each.clientWidth + 1)
  .map((each) => each.tagName)
"""


def test_a_key_can_be_edited_and_deleted_by_keyboard_alone(console, run, service):
    keyboard, focused = console.page.keyboard, console.page.locator(":focus")

    def tab_to(name, presses):
        for _ in range(presses):
            keyboard.press("Tab")
        expect(focused).to_have_accessible_name(name)
        expect(focused).to_have_css("outline-style", "solid")

    for key in ("cursor", "next"):
        run("state/set", key=key, value=1)
    console.visit(console.link_to(run.workflow))
    expect(console.field("Token")).to_be_focused()
    keyboard.insert_text(service.token)
    keyboard.press("Enter")
    console.settle()
    tab_to("Search keys and values", 6)
    tab_to("Edit cursor", 7)

    keyboard.press("Enter")
    expect(console.dialog).to_have_accessible_name("Edit cursor")
    expect(console.field("Value")).to_be_focused()
    keyboard.press("End")
    keyboard.type("5")
    keyboard.press("Escape")
    expect(console.button("Stay")).to_be_focused()
    keyboard.press("Escape")
    expect(console.field("Value")).to_be_focused()
    keyboard.press("Enter")
    console.expect_outcome("Saved")
    assert run.get_json("cursor") == "15"

    # The table has been drawn anew, and the focus is where it was.
    expect(console.button("Edit cursor")).to_be_focused()
    tab_to("Delete cursor", 1)
    keyboard.press("Enter")
    expect(console.button("Cancel")).to_be_focused()
    tab_to("Delete", 1)
    keyboard.press("Enter")
    console.expect_outcome("Deleted")
    expect(console.button("Delete next")).to_be_focused()


def test_nothing_scrolls_sideways_on_a_phone(console, run):
    def expect_to_fit(shown):
        expect(shown).to_be_visible()
        assert console.page.evaluate(OVERFLOWING) == []

    long = "w" * 128
    run.workflow = (run.workflow + long)[:128]
    writer = run.with_new_token(workflowId=run.workflow, label=run.workflow)
    writer("state/set", key=long * 2, value=2**256, runId=long * 2)
    writer("once/add", set=long, items=[{"id": long * 2, "payload": long * 2}])
    writer("once/claim", set=long, ids=long * 2, token=long)
    writer("once/fail", set=long, ids=long * 2, token=long, error=long * 2)
    writer("once/claim", set="wfstate:locks", ids=long * 2, runId=long)
    writer("workflow/heartbeat", name=long, within="1h")
    console.page.set_viewport_size({"width": 360, "height": 640})
    console.open()
    expect_to_fit(console.rows)
    console.draft(long * 2, "1")
    writer("state/set", key=long * 2, value=[long * 9])
    console.press("Save")
    expect_to_fit(console.field("Value now"))
    expect(console.button("Overwrite")).to_be_in_viewport(ratio=1)
    console.overwrite()
    expect_to_fit(console.button("Undo"))
    console.press(f"History {long * 2}")
    expect_to_fit(console.dialog.get_by_role("img"))
    console.press("Close")
    console.follow("Storage")
    expect_to_fit(console.field("Command"))
    console.follow("Once sets")
    expect_to_fit(console.button(f"Forget {long * 2}"))
    for tab in ("Locks 1 held", "Heartbeats"):
        console.follow(tab)
        expect_to_fit(console.rows.get_by_role("button"))
    console.follow("Tokens")
    expect_to_fit(console.row(run.workflow))
    console.follow("Workflows")
    console.field("Find a workflow").fill(run.workflow)
    expect_to_fit(console.rows.get_by_role("link", name="1 failed"))


def test_the_colours_follow_the_system(console):
    def brightness(of):
        colour = console.page.evaluate(f"getComputedStyle(document.body).{of}")
        return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(",")))

    assert brightness("backgroundColor") > 700 > 150 > brightness("color")
    console.page.emulate_media(color_scheme="dark")
    assert brightness("color") > 650 > 100 > brightness("backgroundColor")
