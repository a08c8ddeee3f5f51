"""What is known of common programs, for lint and suggestions. No answer depends on it."""

import re
import shlex
from itertools import pairwise

from .program_facts import SHELLS, WRAPPERS
from .wildcard import Wildcard
from .wrappers import program_name

# Programs that run whatever their arguments say, beside shells and wrappers.
_RUNNERS = (
    *("eval", "source", ".", "trap", "alias", "find", "awk", "gawk", "sed", "ssh", "make", "uvx", "bunx"),
    *("python", "node", "deno", "bun", "perl", "ruby", "php", "lua", "pwsh", "powershell", "osascript"),
    *("git", "npm", "pnpm", "yarn", "uv", "poetry", "pipx", "bundle", "docker", "podman", "kubectl"),
)
# Words after which one of those programs still runs whatever comes next.
_RUNS_THE_REST = {
    *("python -c", "python -m", "node -e", "node -p", "perl -e", "ruby -e", "php -r"),
    *("npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "uv run", "poetry run", "pipx run"),
    *("bundle exec", "docker run", "docker exec", "podman run", "podman exec", "kubectl exec", "deno run"),
    *("docker compose", "docker compose run", "docker compose exec"),
}
_HAS_SUBCOMMANDS = re.compile(
    r"git|npm|pnpm|yarn|bun|cargo|go|pip3?|uv|poetry|docker|podman|kubectl|helm|terraform|make|just"
    r"|dotnet|mvn|gradle|bundle|composer|apt(-get)?|brew|systemctl|ruff|(?P<two>gh|wp|aws|gcloud|az)"
)
# Options that may come before a subcommand, and take the next word as their value.
_TAKE_A_VALUE = (
    *("-c", "-C", "-f", "-F", "-n", "-p", "-R", "-w", "--context", "--cwd", "--dir", "--directory", "--file"),
    *(
        "--filter",
        "--git-dir",
        "--namespace",
        "--prefix",
        "--profile",
        "--project",
        "--region",
        "--workspace",
    ),
)


def _subcommands(words: list[str]) -> list[str]:
    pairs = pairwise(words)
    return [word for before, word in pairs if not word.startswith("-") and before not in _TAKE_A_VALUE]


def lacks_subcommand(words: list[str]) -> bool:
    """Whether the first words of a command have not yet said what it does, as `git -C src` has not."""
    program, said = _HAS_SUBCOMMANDS.fullmatch(program_name(words[0])), _subcommands(words)
    return bool(program and (len(said) < (2 if program["two"] else 1) or said[-1] in ("run", "compose")))


def runs_others(pattern: str) -> str | None:
    """The program, if an `only` pattern lets its caller choose what that program goes on to run."""
    try:
        words = shlex.split(pattern)
    except ValueError:
        return None
    if not words:
        return None
    program = re.sub(r"(?<=[a-z])[0-9.]+$", "", program_name(words[0]))  # python3.12 is python
    known = [name for name in (*sorted(SHELLS), *WRAPPERS, *_RUNNERS) if Wildcard(program).matches(name)]
    if not known:
        return None
    fixed, free = words[1:-1], "*" in words[-1]
    if known[0] in SHELLS:
        # Without a script, a shell runs what is piped into it.
        runs = all(word.startswith("-") or word == "*" for word in words[1:]) and "--version" not in words
    elif known[0] in WRAPPERS:
        inner = (runs_others(shlex.join(words[start:])) for start in range(1, min(len(words) - 1, 4)))
        runs = free and "-v" not in fixed and (not any(word.isalpha() for word in fixed) or any(inner))
    elif known[0] in ("find", "eval", "ssh", "sed"):
        runs = words[-1] == "*"
    else:
        fixed = _subcommands(words[:-1]) if _HAS_SUBCOMMANDS.fullmatch(program) else fixed
        runs = words[-1] == "*" and (not fixed or " ".join((program, *fixed)) in _RUNS_THE_REST)
    return words[0] if runs else None
