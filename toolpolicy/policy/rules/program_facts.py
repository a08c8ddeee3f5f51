"""What is known of common programs: which of their words are files, and which options run something.

No fact here allows a program. A rule's own patterns do that, and these only say what an allowed one touches.
Where GNU's and BSD's programs differ, an option is said to take text only if it does so in both.
"""

import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from ...base.lazy import lazy


class Role(Enum):
    """What a word is to the program that is given it."""

    TEXT = auto()  # no file
    LIST = auto()  # a file whose name and size are looked at, and not what it holds
    READ = auto()
    WRITE = auto()
    CREATE = auto()  # written, under a name that is taken from another file
    REMOVE = auto()
    FOLDER = auto()  # where the program works
    NAMED = auto()  # may name files to read: in whole, in part as in HEAD:setup.py, or by a pattern
    ANY = auto()  # the same, and they may be changed too
    SCRIPT = auto()  # a program in the language of sed, awk or jq
    TASK = auto()  # one of the tasks that a task runner is to run
    COMMAND = auto()  # this word and the rest are a command of their own
    # These are for options that take no value, or whose value makes no difference.
    FLAG = auto()
    EDITS = auto()  # the files that would be read are changed
    RUNS = auto()  # it runs, loads, sends or deletes something of the caller's choosing
    HIDES = auto()  # it reaches files that the command does not name


TEXT, LIST, READ, WRITE, REMOVE = Role.TEXT, Role.LIST, Role.READ, Role.WRITE, Role.REMOVE
NAMED, ANY, SCRIPT, TASK = Role.NAMED, Role.ANY, Role.SCRIPT, Role.TASK


@dataclass(frozen=True)
class Program:
    """The roles of a program's operands, of which the last repeats, and its options by their roles."""

    operands: tuple[Role, ...] = (ANY,)
    text: str = ""
    read: str = ""
    write: str = ""
    remove: str = ""
    folder: str = ""
    named: str = ""
    script: str = ""
    command: str = ""
    flag: str = ""
    edits: str = ""
    runs: str = ""
    hides: str = ""
    first: str = ""  # options that stand in for the first operand
    pairs: dict[str, Role] = field(default_factory=dict)  # options that take a name and then a value
    harmless: tuple[str, ...] = ()  # options of `runs`, each with a pattern for values that run nothing
    copies: bool = False  # the last operand is written, and may be a folder that the others go into
    closed: bool = False  # an option that is not listed leaves it unclear which word is the script
    options_first: bool = False  # its options end at its first operand
    one_dash: bool = False  # a long option may have one dash or two, and `--` may not end the options
    plain_script: re.Pattern[str] | None = None  # scripts that only turn input into output

    @lazy
    def options(self) -> dict[str, Role]:
        listed = {role: getattr(self, role.name.lower(), "") for role in Role}
        return {name: role for role, names in listed.items() for name in names.split()} | self.pairs


def _each(names: str, program: Program) -> dict[str, Program]:
    return dict.fromkeys(names.split(", "), program)


def _sed_pattern(delimiter: str) -> str:
    brackets = r"\[\^?+\]?+(?:\[:\w+:\]|\[(?![:.=])|[^\[\]\n])*+\]"
    return rf"(?:{brackets}|\\.|(?!{delimiter})[^\[\\\n])*+{delimiter}"


_SED_ADDRESS = rf"(?:[0-9]++(?:~[0-9]++)?+|\$|[+~][0-9]++|/{_sed_pattern('/')}I?+)"
_SED_SUBSTITUTION = (
    rf"s(?P<by>[/|#,:@!%]){_sed_pattern('(?P=by)')}(?:\\[\s\S]|(?!(?P=by))[^\\\n])*+(?P=by)[gpiImM0-9]*+"
)
_SED_COMMAND = (
    rf"(?:(?:{_SED_SUBSTITUTION}|[pdqQnNlgGhHxDP=][0-9]*+) *+(?=[;\n}}]|\Z)|[aic](?:\\[\s\S]|[^\\\n])*+|\{{)"
)
# Every command but those that run something or name a file: e, r, R, w and W.
_SED = re.compile(rf"(?>[\s;}}]|(?:{_SED_ADDRESS}(?: *, *{_SED_ADDRESS})?+)?+ *+!?+ *+{_SED_COMMAND})*")
_AWK = re.compile(
    r"(?!.*(?:system\s*\(|getline|ENVIRON|ARG[CV]|SYMTAB|@\s*[\w:]+\s*[\"(]|\\\n))(?!(?>.*?print).*[>|]).*",
    re.DOTALL,
)
_JQ = re.compile(r"(?!.*(?<![.\w])(?:env|ENV|import|include|modulemeta)\b).*", re.DOTALL)

SHELLS = frozenset(("sh", "ash", "bash", "csh", "dash", "fish", "ksh", "tcsh", "zsh"))
_SHELL = Program(
    flag="-c -e -l -n -u -v -x",
    runs="-i -k -o -O --init-file --rcfile",  # these change how the commands are read
    harmless=("-o pipefail", "-o errexit", "-o nounset"),
    options_first=True,
)

_READING = {
    **_each("echo, printf, pwd, true, false, sleep, seq, basename, dirname, tr", Program((TEXT,))),
    **_each("which, type, whoami, uname, nproc, exit, :", Program((TEXT,))),
    **_each("test, [, ls, stat, df, realpath, readlink", Program((LIST,))),
    **_each("cat, head, tail, nl, tac, rev, od, hexdump, strings, cmp, comm, fold", Program((READ,))),
    **_each("md5sum, sha1sum, sha256sum, sha512sum, shasum, cksum", Program((READ,), hides="-c --check")),
    "set": replace(_SHELL, operands=(TEXT,), closed=True),
    **dict.fromkeys(SHELLS, _SHELL),
    **_each("source, .", Program((READ, ANY))),
    "date": Program(
        (TEXT,),
        flag="-u -Idate -Iminutes -Iseconds",
        text="-d --date",
        read="-f -r --file --reference",
        runs="-s --set",
    ),
    "wc": Program((READ,), hides="--files0-from"),
    "du": Program((LIST,), text="--exclude", read="-X --exclude-from", hides="--files0-from"),
    "file": Program((READ,), named="-m --magic-file", hides="-f --files-from", runs="-C -z -Z --compile"),
    "cut": Program((READ,), text="-d --delimiter --output-delimiter"),
    "paste": Program((READ,), text="-d --delimiters"),
    "column": Program((READ,), text="-s -o"),
    "diff": Program(
        (READ,), text="-I -x -L --exclude --label", flag="-b -q -r -u -w -N", read="-X --exclude-from"
    ),
    "sort": Program(
        (READ,),
        text="-t -k --field-separator --key",
        flag="-f -h -n -r -s -u -V",
        write="-o -T --output --temporary-directory",
        runs="--compress-program",
        hides="--files0-from",
    ),
    "uniq": Program((READ, WRITE), text="-f -s -w", flag="-c -d -i -u"),
    "xxd": Program((READ, WRITE)),
    "base64": Program((READ,), write="-o --output"),
    "tree": Program(
        (LIST,),
        text="-I -P -L",
        flag="-a -d -f --dirsfirst",
        write="-o",
        runs="-R",
        hides="--fromfile --fromtabfile",
    ),
    **_each(
        "grep, egrep, fgrep",
        Program(
            (TEXT, READ),
            text="-e -A -B -C -m -d -D --regexp --exclude --exclude-dir --max-count --label"
            " --context --after-context --before-context",
            flag="-a -b -c -h -i -l -n -o -q -r -s -v -w -x -E -F -G -H -I -L -P -R --recursive --line-number"
            " --ignore-case --color",
            read="-f --file --exclude-from",
            named="--include",
            first="-e -f --regexp --file",
        ),
    ),
    "rg": Program(
        (TEXT, READ),
        text="-e -A -B -C -m -M -j -d -E -r -t -T --regexp --replace --type --type-not --max-count"
        " --max-depth --context --after-context --before-context --color --sort",
        read="-f --file --ignore-file",
        named="-g --glob --iglob --type-add",
        flag="-a -c -i -l -n -o -q -s -u -v -w -x -F -H -I -L -N -P -S -U --files --hidden --no-ignore"
        " --count --line-number --no-heading --ignore-case --smart-case --fixed-strings --files-with-matches",
        runs="-z --pre --hostname-bin --search-zip",
        first="-e -f --regexp --file --files",
    ),
    "find": Program(
        (LIST,),
        text="-name -iname -path -ipath -regex -iregex -wholename -lname -printf -perm -type -size"
        " -maxdepth -mindepth -mtime -mmin",
        flag="-a -o -and -or -not -prune -print -print0 -empty",
        write="-fprint -fprint0 -fprintf -fls",
        runs="-exec -execdir -ok -okdir -delete",
        hides="-files0-from",
        one_dash=True,
    ),
    **_each(
        "fd, fdfind",
        Program(
            (TEXT, LIST),
            text="-e -E -t -d --extension --exclude --type --max-depth",
            flag="-a -g -i -p -u -H -I --hidden --no-ignore",
            read="--ignore-file --search-path",
            folder="-C --base-directory",
            runs="-x -X -l --exec --exec-batch --list-details",
        ),
    ),
    **_each(
        "sed, gsed",
        Program(
            (SCRIPT, READ),
            script="-e --expression",
            flag="-n -E -r -s -u -z --quiet --silent --regexp-extended --version",
            edits="-i -i.bak --in-place",
            first="-e --expression",
            closed=True,
            plain_script=_SED,
        ),
    ),
    **_each(
        "awk, gawk, mawk",
        Program((SCRIPT, READ), text="-F -v", options_first=True, closed=True, plain_script=_AWK),
    ),
    "jq": Program(
        (SCRIPT, READ),
        text="--indent",
        flag="-r -c -e -s -n -j -a -S -R -C -M --raw-output --compact-output --slurp --sort-keys"
        " --tab --version --exit-status --null-input --raw-input --join-output",
        pairs={"--arg": TEXT, "--argjson": TEXT, "--slurpfile": READ, "--rawfile": READ},
        closed=True,
        plain_script=_JQ,
    ),
}

_CHANGING = {
    **_each("mkdir, tee, truncate, chmod, chown", Program((WRITE,))),
    **_each("rm, rmdir, unlink, shred", Program((REMOVE,))),
    **_each("pushd, popd, shopt", Program(closed=True, operands=(Role.HIDES,))),
    "touch": Program((WRITE,), text="-d -t --date", read="-r --reference"),
    "mktemp": Program((WRITE,), write="-p"),
    "cp": Program(
        (READ,),
        hides="-r -R -a -l -s -t -b -S -P -d --recursive --archive --link --symbolic-link --target-directory"
        " --parents --backup --suffix --no-dereference",
        copies=True,
    ),
    "mv": Program((REMOVE,), hides="-t -b -S --target-directory --backup --suffix", copies=True),
}

_GIT_READS = Program(
    (NAMED,),
    text="-S -G --grep --author --since --until",
    read="-O",
    write="--output",
    named="-L",
    flag="-p --text --all --oneline --stat --cached --name-only",
    runs="--ext-diff --textconv --filters --no-index --show-signature --help",
    hides="--stdin --batch --batch-command",
)
_GIT = {
    "git": Program(
        folder="-C",
        flag="-P --no-pager --no-optional-locks",
        runs="-c -p --paginate --config-env --exec-path --git-dir --work-tree",
        harmless=("-c color.*", "-c core.pager=cat", "-c core.quotepath=*"),
    ),
    "git *": Program(
        text="-m --message",
        flag="-a -q -s --all --amend",
        runs="--exec --upload-pack --receive-pack --ext-diff --textconv --extcmd",
        hides="--pathspec-from-file",
    ),
    **_each("git status, git diff, git log, git show, git shortlog, git reflog", _GIT_READS),
    **_each(
        "git rev-parse, git rev-list, git ls-files, git ls-tree, git cat-file, git diff-tree", _GIT_READS
    ),
    "git blame": replace(_GIT_READS, text="", read="-S", named=""),
    "git stash": replace(_GIT_READS, operands=(ANY,), text="-m --message"),
    "git branch": Program(
        text="--format --sort",
        runs="-d -D -m -M -c -C -f -u --delete --move --copy --force --set-upstream-to --unset-upstream"
        " --edit-description",
    ),
    **_each(
        "jj, jj *",
        Program(
            text="-T --template", folder="-R --repository", runs="--tool --config --config-file --config-toml"
        ),
    ),
    "git check-ignore": Program((TEXT,)),
    "git grep": Program(
        (TEXT, NAMED),
        text="-e -A -B -C -m",
        flag="-c -i -l -n -v -w -E -F -I -P",
        read="-f",
        runs="-O --open-files-in-pager --textconv --no-index --no-exclude-standard --help",
        first="-e -f",
    ),
}

_NODE_PACKAGES = Program(
    text="--workspace --filter",
    folder="-C --prefix --dir --cwd",
    flag="-s -r -w --silent --recursive --workspaces",
    runs="--script-shell --node-options --userconfig --globalconfig --shell-emulator --use-yarnrc --preload"
    " --config.script-shell --config.node-options",
    one_dash=True,
)
_PYTHON = Program(command="-m", runs="-c", options_first=True)
_TOOLS = {
    **_each("python, py", _PYTHON),
    "pytest": Program(
        text="-k -m -r -W --deselect",
        remove="--basetemp",
        runs="-p -o --override-ini --pyargs --pdbcls --pastebin --tx",
        flag="-q -s -v -x --pdb",
        harmless=("-p no:*",),
    ),
    "mypy": Program(runs="--python-executable --install-types"),
    **_each("pyright, basedpyright", Program(runs="--pythonpath")),
    "hatch": Program(runs="--with"),
    "actionlint": Program(runs="-shellcheck -pyflakes", one_dash=True),
    "markdownlint": Program(runs="-r --rules"),
    "pylint": Program(runs="--init-hook --load-plugins --evaluation"),
    "tox": Program(runs="-x -c --override --conf"),
    "npm": replace(_NODE_PACKAGES, text="-w --workspace", flag="-s --silent --workspaces"),
    **_each("npm *, yarn, yarn *, bun, bun *", _NODE_PACKAGES),
    **_each("pnpm, pnpm *", replace(_NODE_PACKAGES, text="-F --filter")),
    "node": Program(runs="-e -p -r --eval --print --require --import --loader --experimental-loader"),
    **_each(
        "jest, vitest",
        Program(
            text="-t --testNamePattern",
            flag="--test --run --coverage --cache",
            runs="--clearCache --globalSetup --globalTeardown --runner --testRunner"
            " --coverage.reportsDirectory",
        ),
    ),
    "mocha": Program(text="-g -f --grep --fgrep", runs="-r -n --require --node-option --file"),
    "playwright": Program(text="-g --grep --grep-invert", runs="--output"),
    "vite": Program(runs="--emptyOutDir --outDir"),
    "pre-commit": Program(runs="-c --config"),
    "nox": Program(runs="-f --noxfile"),
    "javac": Program(
        read="-cp -classpath", runs="-J -processor -processorpath --processor-path --processor-module-path"
    ),
    "ruby": Program(read="-I", runs="-e -r -S -x"),
    "eslint": Program(runs="--init --inspect-config --mcp --rulesdir"),
    "prettier": Program(runs="--plugin"),
    **_each(
        "go, go *",
        Program(
            text="-run -bench -skip",
            folder="-C",
            runs="-exec -toolexec -vettool -fixtool -ldflags -gccgoflags -compiler -overlay",
            flag="-v -race -short",
            one_dash=True,
            harmless=("-ldflags -s -w", "-ldflags -w -s"),
        ),
    ),
    **_each(
        "cargo, cargo *",
        Program(flag="-q --quiet --locked --offline", runs="-C -Z --codegen --config --open", one_dash=True),
    ),
    "rspec": Program(text="-e --example", runs="-r --require"),
    **_each("rubocop, standardrb", Program(runs="-r --require --plugin")),
    **_each(
        "make, gmake",
        Program(
            (TASK,),
            folder="-C --directory",
            flag="-j -k -n -s -B --jobs --keep-going --dry-run --silent --no-print-directory",
            runs="-f -E -I --file --makefile --eval --include-dir",
        ),
    ),
    "just": Program(
        (TASK,), runs="-c -f --command --justfile --shell --shell-arg --set --chooser --dotenv-path"
    ),
    "task": Program((TASK,), folder="-d --dir", runs="-t --taskfile"),
    "rake": Program(
        (TASK,), runs="-e -E -p -f -r --execute --execute-continue --execute-print --rakefile --require"
    ),
    **_each(
        "mvn, mvnw",
        Program(
            (TASK,),
            text="-pl -T --projects",
            flag="-q -B -U -e -o -am -ntp --quiet --batch-mode --offline",
            runs="-D -f -s -gs -t --define --file --settings --global-settings --toolchains",
            harmless=(
                "-D test=*",
                "-D it.test=*",
                "-D skip*",
                "-D *.skip=true",
                "-D *IfNo*Tests=false",
                "-f */pom.xml",
            ),
        ),
    ),
    **_each(
        "gradle, gradlew",
        Program(
            (TASK,),
            text="-x --tests --console --exclude-task",
            folder="-p --project-dir",
            flag="-q -i --quiet --info --stacktrace --offline --continue --no-daemon --parallel"
            " --rerun-tasks",
            runs="-D -I -b -c --system-prop --init-script --build-file --settings-file --scan",
        ),
    ),
}

# "git log" is that subcommand, "git *" any other, and "git" then has the options that come before one.
PROGRAMS = _READING | _CHANGING | _GIT | _TOOLS
UNKNOWN_PROGRAM = Program()
# To these, -race is not -r -a -c -e.
WORDS_AS_OPTIONS = ("find", "go", "java", "javac", "terraform", "pwsh", "powershell")
# Other names of a program: as the project's own environment has it, and with Python's version.
IN_THE_ENVIRONMENT = re.compile(r"(?:\./)?(?:\.?venv/bin|node_modules/\.bin)/([\w.-]+)")
PYTHON = re.compile(r"python3(?:\.[0-9]+)?")

# With a plain word as their value, these change what a program prints or targets, and not what it runs.
HARMLESS_VARIABLES = re.compile(
    "CI|NO_COLOR|FORCE_COLOR|CLICOLOR|TERM|COLUMNS|LANG|LC_[A-Z]+|TZ|DEBUG|VERBOSE|LOG_LEVEL"
    "|NODE_ENV|NODE_NO_WARNINGS"
    "|PYTHON(?:UNBUFFERED|DONTWRITEBYTECODE|HASHSEED|UTF8|IOENCODING)|GOOS|GOARCH|CGO_ENABLED|GOMAXPROCS"
    "|RUST_(?:LOG|BACKTRACE|TEST_THREADS)|CARGO_(?:TERM_COLOR|INCREMENTAL)|RAILS_ENV|RACK_ENV"
)
HARMLESS_SETTINGS = re.compile(r"(?:GIT_)?PAGER=cat|NODE_OPTIONS=--max[-_]old[-_]space[-_]size=[0-9]+")
TASK_SETTINGS = re.compile(r"(?:V|VERBOSE|CI)=[0-9a-z]+|(?:TEST|SPEC)=\w[\w./-]*")  # among a runner's tasks
FOLDER_VARIABLES = ("PYTHONPATH", "TMPDIR", "GOCACHE", "UV_CACHE_DIR", "CARGO_TARGET_DIR")


class Wrapper(NamedTuple):
    """How a program's own arguments are told from the command that follows them."""

    letters: str = ""  # short options that take a value
    names: str = ""  # long options that take a value
    operands: int = 0  # words between the options and the command
    scripts: tuple[str, ...] = ()  # options whose value is a command line
    plain: str | None = None  # the options with which it does no more than run the command, if it ever does
    folders: tuple[str, ...] = ()  # options whose value is where the command runs


_SWITCH_USER = Wrapper("cgGsuw", "command group shell user", 1, ("-c", "--command"))
_UV_RUN = Wrapper(
    "fipPw",
    "cache-dir color config-file default-index directory env-file extra extra-index-url find-links from group"
    " index index-url no-extra no-group only-group package project python with with-editable"
    " with-requirements",
    plain="-q --quiet --frozen --locked --offline --no-sync --active --dev --no-dev --extra --all-extras"
    " --group --all-groups --package --all-packages --project --directory",
    folders=("--directory",),
)
_NPX = Wrapper("cpw", "call package prefix workspace", 0, ("-c", "--call"))
_PNPM = Wrapper("CF", "dir filter package", folders=("-C", "--dir"))
WRAPPERS = {
    "sudo": Wrapper(
        "CDghpRrTtUu",
        "chdir chroot close-from command-timeout group host prompt role type user",
        folders=("-D", "--chdir"),
    ),
    "doas": Wrapper("Cu"),
    "su": _SWITCH_USER,
    "runuser": _SWITCH_USER._replace(operands=0),
    "env": Wrapper(
        "aCPSu",
        "argv0 chdir split-string unset",
        0,
        ("-S", "--split-string"),
        "-u --unset",
        ("-C", "--chdir"),
    ),
    "timeout": Wrapper(
        "ks", "kill-after signal", 1, plain="-k -s -v --kill-after --signal --foreground --preserve-status"
    ),
    "xargs": Wrapper("adEIJLnPs", "arg-file delimiter max-args max-chars max-procs process-slot-var"),
    "nice": Wrapper("n", "adjustment", plain="-n --adjustment"),
    "ionice": Wrapper("cn", "class classdata"),
    "stdbuf": Wrapper("eio", "error input output", plain="-e -i -o"),
    "time": Wrapper("fo", "format output", plain="-p"),
    "command": Wrapper(plain=""),
    "exec": Wrapper("a"),
    "watch": Wrapper("nq", "interval equexit"),
    "parallel": Wrapper("aIjLnNPS", "jobs"),
    "flock": Wrapper("cEw", "command conflict-exit-code timeout wait", 1, ("-c", "--command")),
    "script": Wrapper("c", "command", 1, ("-c", "--command")),
    "chroot": Wrapper("", "groups userspec", 1),
    "strace": Wrapper("aEeIoPpSsu"),
    **dict.fromkeys(("chrt", "taskset"), Wrapper(operands=1)),
    **dict.fromkeys(("builtin", "busybox", "caffeinate", "nohup", "setsid", "unbuffer"), Wrapper()),
    # These run a program of the project's own environment.
    "uv run": _UV_RUN,
    "poetry run": Wrapper("CP", "directory project", plain="-q --quiet", folders=("-C", "--directory")),
    "pnpm exec": _PNPM._replace(plain="-C -F -r -s --dir --filter --recursive --silent"),
    **dict.fromkeys(("pipenv run", "pdm run", "bundle exec"), Wrapper(plain="")),
    # These fetch the program if it is not there.
    **dict.fromkeys(("uvx", "uv tool run"), _UV_RUN._replace(plain=None)),
    **dict.fromkeys(("npx", "npm exec", "bunx", "bun x"), _NPX),
    **dict.fromkeys(("pnpm dlx", "yarn dlx", "pipx run"), _PNPM),
}
