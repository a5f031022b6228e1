"""The node in n8n's editor."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.n8n.examples import example
from tests.n8n.site import rss_of
from tests.n8n.workflows import chain, pinned, send, wfstate, with_ids

pytestmark = pytest.mark.n8n


@pytest.fixture
def open_in_editor(real_n8n, browser):
    context = browser.new_context(viewport={"width": 1280, "height": 620})
    context.set_default_timeout(60_000)
    context.route(lambda url: not url.startswith(real_n8n.url), lambda route: route.abort())
    cookies = real_n8n.http.cookies.items()
    context.add_cookies(
        [{"name": name, "value": value, "url": real_n8n.url} for name, value in cookies]
    )

    def opened(workflow):
        page = context.new_page()
        page.goto(f"{real_n8n.url}/workflow/{real_n8n.add(workflow)}")
        return page

    yield opened
    context.close()


def picture(page, name, **options):
    if folder := os.environ.get("N8N_PICTURES"):
        page.screenshot(path=Path(folder) / name, **options)


def node_on(page, name):
    return page.locator(f'[data-test-id="canvas-node"][data-node-name="{name}"]')


def test_the_example_runs_from_the_editor_and_claim_shows_its_outputs(open_in_editor, site, memory):
    site.feed = rss_of("a", "b", "c", "d", "e", "f")
    memory.call("once/mark", set="alerts", ids=["a", "b", "c"])
    memory.call("once/claim", set="alerts", ids="d")
    page = open_in_editor(example("alert-once", site))
    claim = node_on(page, "Claim")
    claim.wait_for()
    for output in ("New", "Busy", "Done"):
        expect(claim).to_contain_text(output)
    page.locator('[data-test-id="execute-workflow-button"]').click()
    page.get_by_text("Workflow executed successfully").wait_for()
    assert site.take("guid") == ["e", "f"]
    page.get_by_text("Workflow executed successfully").wait_for(state="hidden")
    picture(page, "n8n.png", clip={"x": 110, "y": 180, "width": 1062, "height": 320})
    claim.dblclick()
    page.get_by_text(re.compile(r"New.*\(2 items\)")).first.wait_for()
    picture(page, "n8n-claim.png", animations="disabled")


def test_a_workflow_can_be_built_by_running_one_step_at_a_time(open_in_editor, site, memory):
    read, claim = wfstate("Read", "cursor/read", key="k"), wfstate("Claim", "once/claim", set="s")
    save = wfstate("Save", "cursor/save", value="={{ $json.id }}")
    page = open_in_editor(
        chain(read, with_ids(1, 2), claim, wfstate("Confirm", "once/confirm"), save)
    )
    for name in ("Claim", "Confirm", "Save"):
        node_on(page, name).dblclick()
        page.locator('[data-test-id="node-execute-button"]').first.click()
        page.locator('[data-test-id="output-panel"]').get_by_text("2 items").first.wait_for()
        page.locator('[data-test-id="ndv-close-button"]').click()
    assert (memory.statuses(), memory.value("k")) == ({"1": "done", "2": "done"}, 2)
    assert site.operations().count("state/get") == 1


def test_claim_says_in_its_panel_what_to_set_and_that_a_pin_stops_writes(
    open_in_editor, site, memory
):
    claim, confirm = wfstate("Claim", "once/claim", set="s"), wfstate("Confirm", "once/confirm")
    page = open_in_editor(pinned(chain(with_ids(1), claim, send(site), confirm), "Send", {}))
    page.locator('[data-test-id="execute-workflow-button"]').click()
    page.get_by_text("Workflow executed successfully").wait_for()
    node_on(page, "Claim").dblclick()
    panel = page.locator('[data-test-id="output-panel"]')
    for hint in ("set On Error to Continue", "is pinned, so this test writes nothing"):
        expect(panel).to_contain_text(hint, timeout=60_000)
    assert memory.ids() == {}


def test_a_step_of_a_commit_shows_its_own_fields(open_in_editor):
    steps = [{"does": "once/mark", "set": "paid"}, {"does": "state/increment", "key": "spent"}]
    page = open_in_editor(chain(wfstate("Commit", "workflow/commit", steps={"step": steps})))
    node_on(page, "Commit").dblclick()
    form = page.locator('[data-test-id="node-parameters"]')
    form.wait_for()
    for label, count in {"Set": 1, "Key": 1, "Cap": 1, "Payload": 0}.items():
        expect(form.locator("label").get_by_text(label, exact=True)).to_have_count(count)


def test_searching_for_a_job_finds_the_node(open_in_editor):
    page = open_in_editor(chain())
    page.locator('[data-test-id="node-creator-plus-button"]').click()
    search = page.locator('[data-test-id="node-creator-search-bar"]')
    found = page.locator('[data-test-id="node-creator-item-name"]').get_by_text("Wfstate")
    for words in ("dedupe", "duplicate", "once", "cursor", "lock", "rate limit"):
        search.fill("spreadsheet")
        expect(found).to_have_count(0)
        search.fill(words)
        expect(found.first).to_be_in_viewport()


def test_the_docs_link_opens_the_readme(open_in_editor):
    page = open_in_editor(chain(wfstate("Claim", "once/claim", set="s")))
    node_on(page, "Claim").dblclick()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Docs").first.click()
    expect(opened.value.get_by_role("heading", name="Installation")).to_be_in_viewport()
    picture(opened.value, "n8n-docs.png")


def test_changed_rows_can_be_built_one_step_at_a_time(open_in_editor, site, memory):
    site.rows = [{"id": "a", "price": 1}, {"id": "b", "price": 2}]
    page = open_in_editor(example("changed-rows", site))
    expect(node_on(page, "Claim")).to_contain_text("Missing", timeout=60_000)
    picture(page, "n8n-rows.png")
    for name in ("Fetch rows", "Claim", "Send", "Confirm"):
        node_on(page, name).dblclick()
        page.locator('[data-test-id="node-execute-button"]').first.click()
        page.locator('[data-test-id="output-panel"]').get_by_text("2 items").first.wait_for()
        picture(page, f"n8n-{name}.png")
        page.locator('[data-test-id="ndv-close-button"]').click()
    assert site.take() == ["a", "b"]
    assert {name: each["value"] for name, each in memory.ids("prices").items()} == {"a": 1, "b": 2}
