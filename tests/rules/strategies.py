"""Random rules and calls. Their few patterns and values overlap on purpose."""

from hypothesis import strategies as st

TOOLS = ["a", "b"]
PATTERNS = {
    "text": ["main", "ma*", "*", "*n", "Main", "dev", "true", "t*", "1"],
    "path": ["/repo", "/repo/src", "/", "src", "**/*.py", "*.py", ".env", "/repo/*/a.py"],
    "command": ["git *", "git status", "git push *", "git p*", "ls *", "rm"],
    "url": ["example.com", "*.example.com", "https://example.com/docs", "example.com:8443", "a.example.com"],
    "email": ["*@example.com", "a@example.com", "*@*.example.com", "a*@example.com"],
}
FILES = [{"only": ["."]}, {"only": ["/"]}, {"never": [".env"]}, {"only": ["."], "read_only": ["src"]}]
VALUES = {
    "text": ["main", "Main", " main", "man", "dev", "", 3, True, "yes", "01"],
    "path": ["a.py", "src/a.py", "/repo/.env", "../x", "/etc/a.py", "/repo/src/.ENV", "SRC/b", "~"],
    "command": [
        "git status",
        "git push",
        "git push x",
        "git pull",
        "ls; rm x",
        "sudo git push",
        "ls $(git p)",
        "ls .env",
        "ls /etc > src/a",
        "timeout 5 git status",
        "git push --exec=a",
    ],
    "url": [
        "example.com",
        "http://example.com/docs/a",
        "https://a.example.com",
        "example.com:8443/docs",
        "x.org",
    ],
    "email": ["a@example.com", "ab@example.com", "a@b.example.com", "b@example.com, c@x.org"],
    "number": [-1, 0, 1.5, 3, 10, "3"],
}

entries = st.lists(st.sampled_from([*TOOLS, "*", "x/a"]), min_size=1, max_size=2)


def rules(kind):
    if kind == "number":
        tests = {"min": st.integers(0, 2), "max": st.integers(2, 10)}
    else:
        patterns = st.sampled_from(PATTERNS[kind])
        tests = {"only": st.lists(patterns, min_size=1, max_size=2), "never": st.lists(patterns, max_size=2)}
    if kind == "command":
        tests["files"] = st.none() | st.sampled_from(FILES)
    if kind in ("command", "path"):
        tests["if_unsure"] = st.sampled_from(["forbidden", "preview"])
    return st.fixed_dictionaries(
        {
            "tools": entries,
            "arguments": st.lists(st.sampled_from("xyX"), min_size=1),
            "kind": st.just(kind),
            "optional": st.booleans(),
            "action": st.sampled_from(["forbidden", "preview"]),
            **tests,
        }
    )


kinds = st.sampled_from(list(VALUES))
guardrails = st.fixed_dictionaries(
    {"rules": st.lists(kinds.flatmap(rules), max_size=2)}, optional={"deny": entries, "preview": entries}
)
values = st.sampled_from([value for listed in VALUES.values() for value in listed])
arguments = st.dictionaries(st.sampled_from("xyX"), values)
calls = st.tuples(st.sampled_from(TOOLS), st.none() | arguments)
