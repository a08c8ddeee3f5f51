from collections import Counter

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

from toolpolicy.service.operations import OPERATIONS
from toolpolicy.store.accounts import tokens
from toolpolicy.web.api.openapi import document
from toolpolicy.web.api.routes import is_for_runtimes

from ..properties import scaled
from .client import SANDBOX, sqlite_only

checks.load_all_checks()
WITHIN_THE_DOCUMENT = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.mark.filterwarnings("error")
def test_the_document_is_valid_openapi_3_1():
    schema = schemathesis.openapi.from_dict(document.__wrapped__())

    schema.validate()
    assert schema.specification.version == "3.1.0"


def test_each_operation_has_an_id_that_a_generated_client_can_use_as_a_name():
    ids = [route["operationId"] for methods in document()["paths"].values() for route in methods.values()]

    assert all(map(str.isidentifier, ids)) and len(set(ids)) == len(ids)
    assert {"apply", "profileTools", "runsStop"} <= set(ids)


@sqlite_only
def test_the_document_has_every_route_that_takes_a_token(app):
    routes = {rule.rule.replace("<name:profile>", "{name}") for rule in app.url_map.iter_rules()}

    assert {route for route in routes if route.startswith(("/api/", "/metrics"))} == {
        *document()["paths"],
        "/api/v1/openapi.json",
    }


def aim(case, profile):
    """Random names are never stored ones, so without this nearly every reply would be an error."""
    if case.method == "GET":
        case.path_parameters = {"name": profile}
    elif isinstance(case.body, dict):
        body = {key: value for key, value in case.body.items() if key not in ("profile", "context", "at")}
        if isinstance(context := case.body.get("context"), dict):
            body = {key: body[key] for key in ("only", "without", "format", "tool", "facts") if key in body}
            case.body = {**body, "context": {**context, "agent": None}}
        else:
            case.body = {**body, "profile": profile}


@sqlite_only
@pytest.mark.parametrize("path", [path for path in document()["paths"] if is_for_runtimes(path)])
def test_generated_requests_get_no_500_and_no_reply_outside_the_document(app, reader, path):
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", app)
    operation = schema[path]["GET" if "{" in path else "POST"]
    free, bound = tokens.create(reader, "free"), tokens.create(reader, "bound", [SANDBOX])
    seen = Counter()

    def send(case, token):
        response = case.call(headers={"Authorization": f"Bearer {token}"})
        case.validate_response(response, checks=WITHIN_THE_DOCUMENT)
        seen[response.status_code] += 1

    for profile in (SANDBOX, "admin chat"):  # so that the bound token's 200 and 403 do not hang on chance
        body = {"tool": "web_search"} if path.endswith(("check", "admit")) else {}
        aim(case := operation.Case(**{} if "{" in path else {"body": body}), profile)
        send(case, bound)

    for mode in GenerationMode:

        @settings(max_examples=scaled(15), phases=[Phase.generate])
        @given(operation.as_strategy(generation_mode=mode), st.sampled_from([SANDBOX, "admin chat"]))
        def run(case, profile):
            send(case, free)
            aim(case, profile)
            for token in (free, bound, "unknown"):
                send(case, token)

        run()

    assert seen[200] >= scaled(10) and {401, 403, 422} <= seen.keys(), seen


# What makes each operation succeed, for those that random input would not.
AIMED = {
    "apply": {"document": {"profiles": [{"name": "admin chat", "context": {"deny": ["web_*"]}}]}},
    "revert": {"revision": 1, "dry_run": True},
    "suggest": {"profile": SANDBOX},
    "runs/stop": {"run": "ticket-7"},
    "runs/resume": {"run": "ticket-7"},
}


@sqlite_only
@pytest.mark.parametrize("name", OPERATIONS)
def test_generated_operations_get_no_500_and_no_reply_outside_the_document(app, reader, name):
    method = OPERATIONS[name].method
    operation = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", app)[f"/api/v1/{name}"][method]
    secrets = {role: tokens.create(reader, role, role=role) for role in ("runtime", "viewer", "editor")}
    seen = set()

    def send(case):
        for secret in (*secrets.values(), "unknown"):
            response = case.call(headers={"Authorization": f"Bearer {secret}"})
            case.validate_response(response, checks=WITHIN_THE_DOCUMENT)
            seen.add(response.status_code)

    send(operation.Case(**{"body" if method == "POST" else "query": AIMED.get(name, {})}))
    for mode in GenerationMode if OPERATIONS[name].request.model_fields else ():
        settings(max_examples=scaled(10), phases=[Phase.generate])(
            given(operation.as_strategy(generation_mode=mode))(send)
        )()

    assert {200, 401, 403} <= seen
