"""What is known of common programs, for lint and suggestions. No answer depends on it."""

import re
import shlex
from itertools import pairwise

from .program_facts import PROGRAMS, SHELLS, WRAPPERS, Role
from .wildcard import Wildcard
from .wrappers import program_name


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _whose_operands_are(*roles: Role) -> frozenset[str]:
    return frozenset(name for name, facts in PROGRAMS.items() if facts.operands[-1] in roles)


# Programs that run whatever their arguments say, beside shells and wrappers.
_RUNNERS = _names("""
    eval source . trap alias find awk gawk mawk nawk sed ssh mosh sshpass pkexec gosu nsenter unshare bwrap
    python py pypy ipython node nodejs tsx ts-node deno perl ruby irb php lua luajit java jshell groovy scala
    kotlin julia r rscript elixir iex erl ghci runghc tclsh expect osascript pwsh powershell cmd wsl nu xonsh
    gsed pnpx corepack nix-shell dotenv dotenvx cross-env concurrently nodemon watchexec entr hyperfine
    gdb lldb valgrind ltrace perf tmux screen at crontab systemd-run xvfb-run gtimeout proxychains
    vi vim nvim emacs ed ex open xdg-open start code claude codex gemini aider
""")
# These do too, until a subcommand has said what for.
_RUN_BY_SUBCOMMAND = _names("""
    git make npm pnpm yarn bun hatch rye pixi conda mamba micromamba
    docker docker-compose podman nerdctl kubectl oc mise asdf direnv nix devbox volta fnm rustup vagrant
""") | {name.split()[0] for name in WRAPPERS if " " in name}
# Words after which one of those programs still runs whatever comes next.
_RUNS_THE_REST = re.compile(
    r"python -[cm]|node -[ep]|(perl|ruby) -e|php -r|deno (run|eval)|(npm|pnpm|yarn|bun) (exec|dlx|x)"
    r"|(hatch|rye|pixi|conda|mamba|micromamba|nix|devbox|rustup|volta) run"
    r"|(mise|asdf|direnv|fnm) (exec|x)|nix (develop|shell)|vagrant ssh|(kubectl|oc) (exec|run|debug)"
    r"|(docker|docker-compose|podman|nerdctl)( compose| container)? (run|exec)|(docker|podman) compose"
)
# Each further word is another task to run, so a pattern for one task cannot end in `*`.
_TASK_RUNNERS = _whose_operands_are(Role.TASK) | _names("mage invoke sbt ant turbo nx")
# Programs that act on other machines with the user's credentials, or on this one as a whole.
_CONTROLLERS = _names("""
    gh glab aws gcloud gsutil az doctl kubectl oc helm terraform tofu pulumi cdk docker docker-compose podman
    nerdctl vercel netlify heroku fly flyctl wrangler firebase supabase stripe wp systemctl launchctl brew
    apt apt-get dnf yum
""")
_HAVE_SUBCOMMANDS = (
    _RUN_BY_SUBCOMMAND | _TASK_RUNNERS | _CONTROLLERS | _names("cargo go pip dotnet composer ruff gem")
)
_HAVE_TWO_SUBCOMMANDS = _names("gh glab wp aws gcloud az doctl")
# Subcommands that take another, beside `run` and `compose`.
_GROUPS = re.compile(r"git (stash|worktree|remote)|(kubectl|oc) (get|describe)|go (mod|tool)|uv (pip|tool)")
# Options that may come before a subcommand, and take the next word as their value.
_TAKE_A_VALUE = _names("""
    -c -C -f -F -n -p -R -w --context --cwd --dir --directory --file --filter --git-dir --namespace --prefix
    --profile --project --region --workspace
""")
# Programs whose operands are files or text, and never a subcommand.
_PLAIN = (
    _whose_operands_are(Role.TEXT, Role.LIST, Role.READ, Role.WRITE)
    | _names("pytest mypy pyright pylint jest vitest mocha eslint prettier rspec rubocop")
    | _names("black isort flake8 tsc gofmt rustfmt shellcheck hadolint yamllint markdownlint actionlint cloc")
)
# These have an option that runs a program, and a rule with `files` does not know which.
_MAY_RUN = _names(
    "gcc g++ cc c++ clang clang++ rustc javac cmake ctest ninja man less bat ag tox nox pre-commit"
)

# Whatever their other words, these delete or overwrite, send, hand out secrets, or change the machine.
_HARMFUL = _whose_operands_are(Role.REMOVE, Role.HIDES) | _names("""
    cp srm trash rimraf del rd erase truncate dd ln tee install patch tar zip unzip 7z
    chmod chown chgrp chattr setfacl mkfs wipefs fdisk parted diskutil mount umount format
    kill pkill killall taskkill shutdown reboot halt poweroff service sysctl defaults reg iptables nft ufw
    useradd userdel usermod passwd
    curl wget http https xh httpie aria2c nc ncat netcat socat telnet ftp sftp scp rsync rclone s3cmd grpcurl
    dig nslookup host ping nmap ngrok cloudflared svn p4 mail sendmail mutt pbcopy pbpaste xclip twine
    psql pg_dump dropdb mysql mysqldump mariadb sqlite duckdb mongo mongosh redis-cli ansible ansible-playbook
    op bw lpass pass gopass vault sops age gpg openssl security keyring secret-tool doppler infisical chamber
    aws-vault ssh-add ssh-agent ssh-keygen ssh-copy-id printenv history ps
    export set unset declare typeset local readonly read hash enable shopt cd toolpolicy
""")
# The same goes for a subcommand or task with one of these in its name, of any program.
_HARMFUL_VERBS = _names("""
    rm remove del delete destroy drop prune purge wipe erase reset clean clear flush kill down uninstall
    abandon rollback push publish unpublish deploy release upload send submit apply migrate prod production
    login logout auth token tokens secret secrets password credential credentials key keys env config
    install i add update upgrade exec x dlx eval shell sh ssh console repl
""")
_READING_VERB = re.compile(
    r"(view|list|ls|show|status|diff|checks|watch|search|describe|logs?|ps|images|top|info|version|history"
    r"|plan|validate|fmt|lint)(-.*)?"
)
_SAFE_IN_GIT = re.compile(
    r"add|commit|merge-base|cherry-pick|revert|status|diff|log|show|blame|grep|shortlog"
    r"|describe|rev-parse|rev-list|ls-files|ls-tree|check-ignore|(stash|worktree) (list|show)|stash pop"
)
# These fetch or start a program that their words name.
_RUNS_BY_NAME = re.compile(
    r"(go|cargo|dotnet|bun) (run|get|tool|watch|generate)\b.*"
    r"|(npm|pnpm|yarn|bun) (create|init|explore|node|workspaces?|recursive|ci|link|rebuild)"
    r"|(uv|uv pip|poetry|pipenv|pdm|hatch|rye|pixi) sync|pip (download|wheel)"
)
_ASKS_A_REGISTRY = _names("view info search outdated audit index lock fetch mod ping whoami")
_KNOWN = _RUNNERS | _HAVE_SUBCOMMANDS | _PLAIN | _HARMFUL | _MAY_RUN | SHELLS | WRAPPERS.keys()
_NEVER_OFFERED = _RUNNERS | _MAY_RUN | _HARMFUL | SHELLS | WRAPPERS.keys()
# Names of programs that are also everyday subcommands, as in `dbt ls`.
_ALSO_SUBCOMMANDS = _names("""
    . ls find env diff watch source format start open code install patch export set unset read history ps
    service host task file tree stat tail sort script time command kill rm mv cp cat id local hash bundle
""")
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9]*([:_-][a-z0-9]+)*")
_PLAIN_WORD = re.compile(r"[\w./:=@+-]+", re.ASCII)


def _program(word: str) -> str:
    """Without its version or file system: python3.12 is python, and mkfs.ext4 is mkfs."""
    name = program_name(word)
    return name if name in _KNOWN else re.sub(r"(?<=[a-z])[0-9.]+$|(?<=^mkfs)\..*|\.(cmd|bat)$", "", name)


def _subcommands(words: list[str]) -> list[str]:
    """The words after the program that are neither an option nor a well-known option's value."""
    pairs = pairwise(words)
    return [word for before, word in pairs if not word.startswith("-") and before not in _TAKE_A_VALUE]


def lacks_subcommand(words: list[str]) -> bool:
    """Whether the first words of a command have not yet said what it does, as `git -C src` has not."""
    program, said = _program(words[0]), _subcommands(words)
    if program not in _HAVE_SUBCOMMANDS:
        return False
    if len(said) < (2 if program in _HAVE_TWO_SUBCOMMANDS else 1):
        return True
    return said[-1] in ("run", "compose") or bool(_GROUPS.fullmatch(" ".join((program, *said))))


def runs_others(pattern: str) -> str | None:
    """The program, if an `only` pattern lets its caller choose what that program goes on to run."""
    try:
        words = shlex.split(pattern)
    except ValueError:
        return None
    if not words:
        return None
    program = _program(words[0])
    names = (*sorted(SHELLS), *WRAPPERS, *sorted(_RUNNERS | _RUN_BY_SUBCOMMAND))
    known = next(filter(Wildcard(program).matches, names), None)
    if not known:
        return None
    fixed, free = words[1:-1], "*" in words[-1]
    if known in SHELLS:
        # Without a script, a shell runs what is piped into it.
        runs = all(word.startswith("-") or word == "*" for word in words[1:]) and "--version" not in words
    elif known in WRAPPERS:
        inner = (runs_others(shlex.join(words[start:])) for start in range(1, min(len(words) - 1, 4)))
        runs = (
            free
            and "-v" not in fixed
            and (not any(re.fullmatch("[A-Za-z][A-Za-z-]*", word) for word in fixed) or any(inner))
        )
    elif known in ("find", "eval", "ssh", "sed"):
        runs = words[-1] == "*"
    else:
        fixed = _subcommands(words[:-1]) if program in _HAVE_SUBCOMMANDS else fixed
        runs = words[-1] == "*" and (not fixed or _runs_the_rest([program, *fixed]))
    return words[0] if runs else None


def _runs_the_rest(words: list[str]) -> bool:
    start = " ".join(words)
    return start in WRAPPERS or bool(_RUNS_THE_REST.fullmatch(start))


def is_unknown_wrapper(words: list[str]) -> bool:
    """Whether a program that is not known here is given one that is, as in `mytool git status`."""
    given = [_program(word) for word in words[1:] if not word.startswith("-") and "/" not in word]
    return _program(words[0]) not in _KNOWN and not (_KNOWN - _ALSO_SUBCOMMANDS).isdisjoint(given[:2])


def pattern_to_offer(words: list[str], *, with_files: bool) -> str | None:
    """The `only` pattern for commands like this one, such as `dbt run *`, in a rule with `files` or without.

    None where an operator could be sorry to have allowed them all.
    """
    program = _program(words[0])
    # A program that is named by its path may be a script that the agent wrote.
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.+-]*", words[0]) or program in _NEVER_OFFERED:
        return None
    if program in _PLAIN:
        start: list[str] | None = words[:1]
    else:
        start = _start_of_known(words) if program in _HAVE_SUBCOMMANDS else _start_of_unknown(words)
    if not start or not _is_harmless(program, _subcommands(start)):
        return None
    if program in _TASK_RUNNERS:
        return " ".join(start) if start == words else None
    facts = (PROGRAMS.get(name) for name in (" ".join(start), f"{program} *", program))
    if not with_files and any(found and found.runs for found in facts):
        return None  # only `files` keeps the options that run something out of a `*`
    return " ".join((*start, "*"))


def caution_for(pattern: str) -> str | None:
    """What to think of before allowing a pattern from `pattern_to_offer`."""
    name, *rest = pattern.split()
    program = _program(name)
    if program not in _KNOWN:
        return f"Nothing is known of {name}: check that it does not send, delete or run other programs."
    if program in _CONTROLLERS or (program != "git" and _ASKS_A_REGISTRY.intersection(rest[:1])):
        return f"{name} may reach other machines, with the user's credentials."
    if program in _TASK_RUNNERS or program in ("npm", "pnpm", "yarn", "bun", "composer"):
        return "It may run a script of the project, which the agent can edit."
    return None


def _start_of_known(words: list[str]) -> list[str] | None:
    """The words up to its last subcommand. After `-c` or `-f`, the caller has chosen what that one means."""
    start = next((words[:end] for end in range(2, 9) if not lacks_subcommand(words[:end])), None)
    if not start or not all(map(_PLAIN_WORD.fullmatch, start)) or {"-c", "-f", "--file"}.intersection(start):
        return None
    return start if all(map(_SUBCOMMAND.fullmatch, _subcommands(start))) else None


def _start_of_unknown(words: list[str]) -> list[str] | None:
    operands = [word for word in words[1:] if not word.startswith("-")]
    if is_unknown_wrapper(words) or _has_harmful_verb(words[:1]) or _HARMFUL_VERBS.intersection(operands[:2]):
        return None
    if words[1:] and _SUBCOMMAND.fullmatch(words[1]):
        return None if words[1] in _KNOWN else words[:2]
    # Asking for its version says nothing of what it does, and a subcommand may follow its options.
    only_asks = {"--version", "-V", "-v", "--help", "-h"}.intersection(words)
    return None if only_asks or any(map(_SUBCOMMAND.fullmatch, operands)) else words[:1]


def _has_harmful_verb(words: list[str]) -> bool:
    return any(part in _HARMFUL_VERBS for word in words for part in re.split(r"[:_.-]", word))


def _is_harmless(program: str, said: list[str]) -> bool:
    if program == "git":
        return bool(_SAFE_IN_GIT.fullmatch(" ".join(said)))
    if _has_harmful_verb(said) or _RUNS_BY_NAME.fullmatch(" ".join((program, *said))):
        return False
    if any(_runs_the_rest([program, *said[:end]]) for end in (1, 2)) and program not in _CONTROLLERS:
        return False
    if program in ("kubectl", "oc") and said[0] in ("get", "describe"):
        return True
    if program in _CONTROLLERS:
        return bool(_READING_VERB.fullmatch(said[-1])) and said[0] != "api"
    # `pnpm node` and `yarn run sh` start that program.
    return program not in _RUN_BY_SUBCOMMAND or said[-1] not in _KNOWN - _PLAIN - _ALSO_SUBCOMMANDS
