"""The page that imports a coding agent's permission file."""

import io

import pytest

from ..permissions.conftest import agents  # noqa: F401 (a fixture)
from ..permissions.test_command import INPUTS


@pytest.fixture
def form(editor, agents):  # noqa: F811
    return editor.get("/admin/import/").follow("Import permissions")


def test_an_uploaded_file_is_reviewed_before_it_is_stored(form, agents):  # noqa: F811
    upload = (io.BytesIO((INPUTS / "gemini-policy.toml").read_bytes()), "team.toml")
    stopped = form.press("Review the import", {"file": upload, "profile": "gemini-cli"})
    assert "terraform (apply|destroy)': cannot be carried over" in stopped.text

    review = stopped.press("Review the import", {"skip_unsupported": "y"})
    assert "skipped, so it may run" in review.text and agents.run("just lint", "gemini-cli") == "preview"
    assert "Saved as revision" in review.confirm().text and agents.run("just lint", "gemini-cli") == "direct"


def test_pasted_rules_need_a_profile_and_a_source(form, editor, viewer):
    pasted = {"catalog": (INPUTS / "codex.rules").read_text(), "profile": "codex", "source": "team"}
    assert "choose the profile" in form.press("Review the import", pasted | {"profile": ""}).text
    assert "needed for pasted text" in form.press("Review the import", pasted | {"source": ""}).text
    assert "codex: team" in form.press("Review the import", pasted).confirm().text
    assert "Nothing changed" in form.press("Review the import", pasted).text

    as_tools = editor.get("/admin/import/").press("Review the import", {"catalog": pasted["catalog"]})
    assert "import it as permissions" in as_tools.text
    assert viewer.post("/admin/import/permissions", pasted).status == 403
