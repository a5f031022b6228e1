"""A header means the same in any letter case. `sam local` sends `Idempotency-Key`, for one."""

import pytest

from tests.support.api import document_of
from wfstate.gateway.authorizer import authorize
from wfstate.gateway.public import serve_public

pytestmark = pytest.mark.parametrize("spelt", [str.lower, str.title, str.upper])
PROBLEM = "application/problem+json"


def test_an_increment_that_is_resent_applies_once(api, spelt):
    for _ in range(2):
        api.send("state/increment", '{"key": "n"}', {spelt("idempotency-key"): "a"})

    assert api.ok("state/get", key="n")["value"] == 1


def test_a_token_is_accepted(api, spelt):
    token = api.ok("tokens/create", allWorkflows=True)["token"]
    event = {"headers": {spelt("authorization"): f"Bearer {token}"}}

    assert authorize(event, api.services, metrics=False)["isAuthorized"]


def test_a_form_is_read_as_a_form(api, spelt):
    form = {spelt("content-type"): "application/x-www-form-urlencoded"}

    assert document_of(api.send("state/set", "key=k&value=1", form))["success"]


def test_a_problem_has_the_type_that_was_asked_for(api, spelt):
    headers = {spelt("accept"): PROBLEM}

    for response in (api.send("state/get", "[", headers), serve_public({"headers": headers})):
        assert response["headers"]["content-type"] == PROBLEM
