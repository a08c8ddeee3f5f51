"""What secrets look like, as regular expressions over lower-case text. `credentials.py` applies them.

To cover another kind, add a line here and an example to `tests/activity/secrets.yaml`. Bound every repeat
that could start again at many places, since a caller chooses the text. Begin with a letter or a sign, and not
with a space, a class or an assertion, which lets the regex engine skip most positions.
"""

# A name is matched as words with one space between them: `dbPassword_2` is `db password`.
SECRET_NAMES = (
    r"pass ?(word|wd|phrase|code)|(?<!by)(?<!com)(?<!sur)(?<!over)pass\b|pwd\b|\bpw\b",
    r"secret(?!ar)|credential|\bcreds\b|authori[sz]ation|cookie(?! ?cutter)",
    r"token(?!s|i[sz])|(access|api|auth|refresh) tokens",
    r"(api|access|account|private|signing|encryption|license|master|ssh|subscription) ?key(?!word|board)",
    r"\b(app|admin|client|consumer|deploy|hmac|service|shared|anthropic|openai|stripe) ?key\b",
    r"(card|security) ?(number|code)|connection ?string|secure string|session ?key",
    r"\b(t?otp|pat|cv[cv]|ssn|mnemonic)\b",
)
# These name a secret in an argument or a variable in capitals, but in source code they seldom do.
SELDOM_SECRET_NAMES = (r"session ?id|\b(pin|auth|bearer|jwt|dsn|salt)\b",)
# A piece of each of those names. Text that has none is not searched for names, which saves most of the time.
NAME_PIECES = (
    *("pass", "pw", "secret", "cred", "auth", "cookie", "token", "key", "card", "secur", "connection"),
    *("session", "otp", "pat(?!h)", "cv[cv]", "ssn", "mnemonic", "pin(?!g)", "bearer", "jwt", "dsn", "salt"),
)
# Words that are taken out of a name before it is judged, since they only sound like a secret.
ORDINARY_NAMES = (
    r"\b(page|next|prev|previous|pagination|continuation|cursor|sync|cancellation|max|bos|eos|pad) token\b",
    r"\b(sort|partition|primary|foreign|cache|project|issue|object|idempotency|public|publishable) key\b",
    r"\b(first|second|single|multi|render) pass\b|\bpass (through|rate|with no tests)\b",
    # What is said about a secret, as in `password_file` and `no_password`.
    r"^.* (file|filename|path|dir|name|names|type|count|length|limit|usage|budget|policy|stdin|endpoint)$",
    r"^.* (expiry|expiration|expires|ttl|timeout|enabled|required|provider|method|mode|scope|scopes)$",
    r"^(no|ask|prompt|num) .*",
)
# The end of a source file's name, since `token.py` is no secret's name.
SOURCE_FILES = (r"\.(py|[jt]sx?|go|rs|rb|java|kt|c|h|cpp|cs|swift|php|md|html|css)$",)

# The last words of keys, in an object such as {"name": "DB_PASSWORD", "value": "x"}. A value is labelled by a
# name under any other key. A text is more often ordinary, so it is labelled only from a key for labels.
VALUE_KEYS = ("value", "val", "v")
TEXT_KEYS = ("text", "data", "content")
LABEL_KEYS = ("name", "key", "id", "label", "field", "selector", "element", "header", "variable", "type")
FLAG_KEYS = ("secret", "sensitive", "secure", "masked")  # as in {"value": "x", "secret": true}

# Keys that their issuers give a prefix. Each counts only at the start of a word.
PREFIXED_KEYS = (
    r"eyj[\w-]{8,500}+(?:[\w-]|\.[\w-]{8,}+\.)",  # a JSON Web Token, whose header may be long
    r"a[ks]ia[a-z0-9]{16}\b",
    r"aiza[\w-]{30}",
    r"ya29\.[\w-]{20}",
    r"gh[pousr]_[a-z0-9]{20}",
    r"github_pat_[a-z0-9]{16}",
    r"gl(?:pat|rt|dt)-[\w-]{16}",
    r"xox[abceprs]-[\w-]{10}",
    r"xapp-\d-[\w-]{10}",
    r"sk-(?:(?:ant|proj)-(?=[\w-]{0,40}\d|[\w-]{40})|[\w-]{0,40}(?=[a-z]{0,15}\d|[a-z]{21})[a-z0-9]{16})",
    r"[sr]k_(?:live|test)_(?=[a-z]{0,15}\d|[a-z]{16})[a-z0-9]{10}",
    r"whsec_\w{16}",
    r"sg\.[\w-]{16,}+\.[\w-]{16}",
    r"hf_[a-z0-9]{30}",
    r"npm_[a-z0-9]{30}",
    r"pypi-age[\w-]{20}",
    r"dop_v1_\w{30}",
    r"shp(?:at|ss|ca)_\w{30}",
    r"hvs\.[\w-]{20}",
    r"age-secret-key-1",
    r"hooks\.slack\.com/services/\w",
    r"discord(?:app)?\.com/api/webhooks/\d",
    r"tp_[\w-]{43}(?![\w-])",  # this product's own tokens
)

_QUOTE = r"""\\?["']"""
# The start of a value that is written out: not a variable's name, a type, or a look-up of the real one.
_LITERAL = (
    rf"(?:'\$|(?:{_QUOTE})?+(?!(?:true|false|null|nil|none|undefined|str|string|int|bool|boolean)(?![^\s,;)\"'])"
    r"""|process\.env\b|os\.(?:environ|getenv)\b|\{\{)[^\s"'$=])"""
)
_NAME = r"(?P<name>[\w.-]{2,200}+)"
# With a value, since the -u of `diff -u -p` names no user.
_USER_FLAG = (
    r"-(?<!\S-)(?<!sudo -)(?<!\bps -)(?<!lsof -)(?<!journalctl -)"
    r"(?:u|-user(?:name)?(?![\w-])|-login(?![\w-]))[ \t=]*+[^\s;&|-]"
)
_PASSWORD_FLAG = (
    r"-p(?<!\S-p)(?<!mkdir -p)(?!rint|rune|ath |erm |ort )[ \t=]*+"
    rf"(?![\d.]{{1,15}}:\d|(?:22|80|443|3306|543\d|6379|8080|27017)(?!\S)|-){_LITERAL}"
)
# Text holds a secret if it has both a command that reads one from standard input, and literal input.
READS_A_SECRET = (
    r"--[a-z-]{0,20}(?:pass|token|secret|key)[a-z-]{0,8}-(?:stdin|fd)|--with-token",
    r"sudo (?:-u \S{1,40} )?-k?s\b|passwd(?<![/.]passwd)\b|kinit\b|cryptsetup\b",
    r"(?:docker|podman|registry|vault|npm) login",
    r"secrets? (?:create|set|put)\b|create secret\b",
)
_PRINTS = rf"""(?:echo|printf|yes) ++(?:-[ne]{{1,2}} |["']?%s ?["']? )?+(?={_LITERAL})"""
WRITTEN_INPUT = (
    rf"""{_PRINTS}(?:'[^']{{0,2000}}+'|"[^"]{{0,2000}}+")?+[^|\n]{{0,2000}}+\|(?!\|)""",
    rf"<\({_PRINTS}",
    rf"<<(?:< *+|[^<\n]{{1,200}}+\n\s*+){_LITERAL}",
)

# Ways to give a value to a name. The value is a secret if the name is a secret's.
NAMED_VALUES = (
    # NAME=x, "name": "x", env["NAME"] = "x", name := x, name: str = "x"
    # But `npm run token:refresh` and `gradle :secrets:test` name tasks.
    rf"(?<![\w.-])(?!(?:(?<=run )|(?<= :))[\w.-]{{2,200}}+:[a-z])"
    rf"{_NAME}(?:{_QUOTE}|`)?\]?[ \t]*+(?:=>|[:?+]?=|: ?\w++ ?=|:(?!:))\s*+{_LITERAL}",
    # setName("x")
    rf"(?:set|with)(?P<name>\w{{2,40}}+)\((?={_QUOTE}){_LITERAL}",
    # define('NAME', 'x')
    rf"""["']{_NAME}{_QUOTE}\s{{0,40}}+,\s{{0,40}}+(?=[bru]?{_QUOTE}|[`\d]){_LITERAL}""",
    # <name>x</name>
    rf"<(?:\w{{1,20}}:)?{_NAME}(?: [^<>]{{0,200}})?>[^\s<$][^<]{{0,200}}</",
    # --name x
    rf"-(?<![\w-]-){_NAME} ++(?![-|&;<>]){_LITERAL}",
    # ENV NAME x, git config a.name x
    r"(?:env|setx?|config|define) (?:-[\w-]{1,20} ){0,3}(?:\S{0,100}:)?"
    rf"(?=\w{{0,60}}[_.]){_NAME} ++{_LITERAL}",
    # name: NAME, value: x
    rf"(?:name|key)\W{{1,8}}+(?:[\w.-]{{0,40}}+/){{0,8}}+{_NAME}(?s:.){{1,120}}?value\W{{1,8}}?{_LITERAL}",
    # value: x, name: NAME
    rf"value\W{{1,8}}?{_LITERAL}[^{{}}]{{1,200}}?(?:name|key)\W{{1,8}}+{_NAME}",
)

# Other places where a secret stands. Like the ways above, each has a space or one of `=:<,(` in it.
SECRET_PLACES = (
    r"-----begin [a-z ]{0,30}private key",
    r"password is \S",
    r"""identified (?:with \w{1,40} )?by ["']""",
    r"password '",
    r"bearer (?=[\w.~+/-]{0,40}\d|[\w.~+/-]{20})[\w.~+/-]{8}",
    r"basic (?=[a-z+/]{0,40}[\d=])[a-z0-9+/=]{12}",
    # URLs
    r"://[^\s/@:]{0,200}:(?!\d{1,5}/)[^\s@]{1,200}@",
    r"://(?:(?<=http://)|(?<=https://))[^\s/@?#]{1,200}@",
    r":[^\s@:]{1,200}@tcp\(",
    r"sig(?<=[?&]sig)=[\w%]{16}",
    r"signature=[\w%]{16}",
    r"key(?<=[?&]key)=[\w-]{16}",
    # .netrc, .pgpass and redis.conf
    r"machine\s++\S{1,200}+\s++(?:(?:login|account|port)\s++\S{1,200}+\s++){0,3}password\s++\S",
    r"login\s++(?!and |or |with |the )\S{1,200}+\s++password\s++\S",
    r":(?:543\d|\*):[\w*-]{1,64}:[\w*.@-]{1,64}:\S",
    rf"password(?:(?<=[\n\t]password)|(?<=  password)|(?<=default password)) ++{_LITERAL}\S*+(?:\n|$)",
    r"requirepass +\S",
    # Commands
    rf"{_USER_FLAG}[^;&|\n]{{0,200}}?{_PASSWORD_FLAG}",
    rf"{_PASSWORD_FLAG}[^;&|\n]{{0,200}}?{_USER_FLAG}",
    r"curl\b.{0,500} (?:-[a-z]{0,8}u|--user)[ =]?[^\s:]{1,200}:\S",
    r"mysql.{0,200} -p\S",
    r"mariadb.{0,200} -p\S",
    r"redis-cli.{0,200} -a +\S",
    r"ldap[a-z]{1,10} .{0,200}-w +[^\s$-]",
    r"smbclient .{0,200}\w%\S",
    r"htpasswd +-[a-z]{0,5}b",
    r"sshpass +-p",
    r"login(?: [^;&|]{0,200})? -p +\S",
    rf"secret set [^;&|\n]{{1,200}} (?:-b|--body|--value)[ =]++{_LITERAL}",
    rf"secret_access_key ++(?!-){_LITERAL}",
    rf"create secret .{{0,200}}--from-literal[ =][^\s=]{{1,100}}={_LITERAL}",
)
