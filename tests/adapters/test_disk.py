"""What the hook reports of the disk."""

import pytest

from toolpolicy.adapters.hooks import disk
from toolpolicy.adapters.hooks.disk import real_paths


@pytest.fixture
def repo(tmp_path):
    folder = tmp_path.resolve() / "repo"
    (folder / "src/deep").mkdir(parents=True)
    for name in (".env", "src/a.py", "src/.hidden.py", "src/deep/b.py"):
        (folder / name).touch()
    (folder / "notes").symlink_to(".env")
    (folder / "down").symlink_to("src/deep")
    return folder


def found(repo, **arguments):
    """With `@` for the project."""
    real = real_paths(arguments, str(repo), str(repo), str(repo.parent))
    return {key.replace(str(repo), "@"): [to.replace(str(repo), "@") for to in real[key]] for key in real}


def test_only_links_are_reported(repo):
    assert found(repo, file_path="src/a.py", paths=["new.py"], content="a\nb", command="cat src/a.py '") == {}
    assert found(repo, anything=[{"at": "notes"}]) == {"@/notes": ["@/.env"]}
    assert found(repo, file_path="down/new.py") == {"@/down/new.py": ["@/src/deep/new.py"]}
    assert found(repo, command="cd src && cat < ../notes") == {"@/src/../notes": ["@/.env"]}
    assert found(repo, path="~/repo/notes") == {f"{repo.parent}/./repo/notes": ["@/.env"]}


def test_a_link_before_two_dots_is_read_both_ways(repo):
    assert found(repo, path="down/../notes") == {"@/down/../notes": ["@/src/notes", "@/.env"]}


def test_a_project_behind_a_link_is_reported_and_its_texts_are_not(repo):
    link = repo.with_name("link")
    link.symlink_to(repo)
    arguments = {"file_path": "a", "old_string": "private words"}
    assert real_paths(arguments, str(link), None, None) == {
        str(link): [str(repo)],
        f"{link}/a": [f"{repo}/a"],
    }


def test_a_glob_stands_for_its_matches(repo):
    assert found(repo, command="cat src/*.py n?tes x* src/**/*.py") == {
        "@/src/*.py": ["@/src/a.py"],
        "@/n*tes": ["@/.env"],
        "@/x*": [],
        "@/src/**/*.py": ["@/src/a.py", "@/src/deep/b.py"],
    }


def test_of_many_matches_the_links_are_listed_and_of_too_many_none(repo, monkeypatch):
    monkeypatch.setattr(disk, "MOST_MATCHES", 2)
    assert found(repo, command="cat *") == {"@/*": ["@/*", "@/.env", "@/src/deep"]}
    monkeypatch.setattr(disk, "MOST_LOOKED_AT", 2)
    assert found(repo, command="cat *") == {"@/*": ["/**"]}
