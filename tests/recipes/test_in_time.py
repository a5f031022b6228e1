"""The recipes for work that must wait: for its time, for quiet, or for a vendor's limits."""

import pytest

from tests.recipes import harness
from tests.recipes.harness import Job, assert_survives, each_mishap, recipe, repeats
from tests.support.clock import SECOND
from wfstate_client import LockBusy

debounce, reminder, vendor_calls = map(recipe, ["debounce", "reminder", "vendor_calls"])


def seconds_in(world):
    return world.api.services.clock.now() / SECOND


class Reminders(Job):
    """One reminder is due, and one is not until the last run. A person retries all meanwhile."""

    def __init__(self, world, code):
        super().__init__(world, code)
        self.set_at, self.sent = seconds_in(world), []
        for delay in (0, 3000):
            code.remind(world.new_run().client, f"in-{delay}", delay, delay)

    def first(self, run):
        run.client.once.retry_all("reminders")
        send = run.outside(lambda delay: self.sent.append((delay, seconds_in(self.world))))
        self.code.send_due(run.client, send)

    def check(self, accidents):
        delays = [delay for delay, _ in self.sent]
        assert (set(delays), repeats(delays) <= accidents) == ({0, 3000}, True)
        assert all(sent_at >= self.set_at + delay for delay, sent_at in self.sent)


@each_mishap
def test_a_reminder_is_sent_and_never_early(new_world, mishap):
    assert_survives(mishap, lambda: Reminders(new_world(), reminder))


@pytest.mark.parametrize("events", ["set cancel set", "cancel set", "set cancel cancel set"])
def test_a_cancelled_reminder_stays_cancelled_when_its_event_comes_again(world, events):
    client, sent = world.new_run().client, []
    reminder.remind(client, "kept", "kept", 5)
    for event in events.split():
        if event == "set":
            reminder.remind(client, "trial", "cancelled", 5)
        else:
            reminder.cancel(client, "trial")
    world.pass_time(5)
    reminder.send_due(client, sent.append)
    assert sent == ["kept"]


class Edits(Job):
    """The document is edited again while its first version may be being published."""

    def __init__(self, world, code):
        super().__init__(world, code)
        self.published = []
        code.edited(world.new_run().client, "page", "v1", 5)
        world.pass_time(5)

    def first(self, run):
        self.code.publish_quiet(
            run.client, run.outside(lambda _, text: self.published.append(text))
        )

    def second(self, run):
        for text in ("v2", "v3"):
            self.code.edited(run.client, "page", text, 600)
        self.first(run)

    def last(self, run):
        self.first(run)

    def check(self, accidents):
        assert (self.published[-1:], "v2" in self.published) == (["v3"], False)
        assert repeats(self.published) <= accidents


@each_mishap
def test_a_debounce_always_ends_on_the_last_version(new_world, mishap):
    assert_survives(mishap, lambda: Edits(new_world(), debounce))


def test_without_replace_only_the_first_version_is_ever_published(new_world):
    job = Edits(new_world(), recipe("debounce", {", replace=True": ""}))
    with pytest.raises(harness.BrokenPromise):
        harness.play(job)


class VendorCalls(Job):
    def __init__(self, world, code):
        super().__init__(world, code)
        self.calls = []
        world.new_run().client.once.add("vendor-calls", list("abc"))

    def first(self, run):
        self.code.call_vendor(run.client, run.outside(self.calls.append))

    def check(self, accidents):
        assert (set(self.calls), repeats(self.calls) <= accidents) == (set("abc"), True)


@each_mishap
def test_every_call_to_the_vendor_is_made(new_world, mishap):
    assert_survives(mishap, lambda: VendorCalls(new_world(), vendor_calls))


def test_runs_inside_each_others_calls_keep_to_the_vendors_slots_and_rate(world):
    times, under_way, most = [], [], []

    def call(request):
        times.append(seconds_in(world))
        under_way.append(request)
        most.append(len(under_way))
        if len(times) < 5:
            world.new_run().do(impatient_run)
        under_way.remove(request)

    def impatient_run(run):
        try:
            recipe("vendor_calls", {', wait="5m"': ""}).call_vendor(run.client, call)
        except* LockBusy:
            pass

    world.new_run().client.once.add("vendor-calls", list(range(40)))
    world.new_run().do(impatient_run)
    world.pass_time(harness.PAST_ANY_DELAY)
    world.new_run().do(impatient_run)
    assert (len(times), max(most)) == (40, 3)
    assert all(later - first >= 0.999 for first, later in zip(times, times[9:], strict=False))
