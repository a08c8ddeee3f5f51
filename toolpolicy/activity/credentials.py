"""Telling a secret by its name, by its schema or by its shape."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..base.jsondata import JsonText, walk

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z]+")
_SECRET_NAME = re.compile(
    r"pass ?(word|wd|phrase|code)|secret(?!ar)|credential|authori[sz]ation|cookie|token\b"
    r"|(api|access|account|private|signing|encryption|license|master|ssh|subscription) ?keys?\b"
    r"|(card|security) ?(number|code)|connection ?string|session ?(id|key)|(access|api|auth|refresh) tokens"
    r"|\b(pass|pwd?|pin|t?otp|auth|bearer|jwt|pat|dsn|cv[cv]|ssn|mnemonic)\b"
)

# These are matched against lower-case text. Each begins with a letter or a sign, and not with a class or an
# assertion, which lets the regex engine skip most positions.
_PREFIXED_KEYS = (
    r"-----begin [a-z ]{0,30}private key",
    r"eyj[\w-]{8,}\.[\w-]{8,}\.",  # a JSON Web Token
    r"a[ks]ia(?<![a-z]....)[a-z0-9]{16}\b",
    r"aiza[\w-]{30}",
    r"ya29\.[\w-]{20}",
    r"gh[pousr]_[a-z0-9]{20}",
    r"github_pat_\w{20}",
    r"gl(?:pat|rt|dt)-[\w-]{16}",
    r"xox[a-z]-[\w-]{10}",
    r"xapp-\d-[\w-]{10}",
    r"sk-(?<![a-z0-9]...)(?:ant-|proj-|[\w-]{0,40}[a-z0-9]{16})",
    r"sk_(?:live|test)_\w{10}",
    r"rk_(?:live|test)_\w{10}",
    r"whsec_\w{16}",
    r"sg\.[\w-]{16,}\.[\w-]{16}",
    r"hf_(?<![a-z]...)[a-z0-9]{30}",
    r"npm_[a-z0-9]{30}",
    r"pypi-age[\w-]{20}",
    r"dop_v1_\w{30}",
    r"shp(?:at|ss|ca)_\w{30}",
    r"hvs\.[\w-]{20}",
    r"age-secret-key-1",
    r"tp_(?<![a-z]...)(?=[\w-]{0,40}[0-9a-z]{12})[\w-]{40}",  # this product's own tokens
)
_ASSIGNED = (
    r"""s?(?:\\?["']?\]?[ \t]{0,40}(?::=|=>|[=:])\s{0,40}(?:'\$|\\?["']?[^\s"'$=])|>[^\s<]{1,200}</)"""
)
_AFTER_A_LABEL = (
    rf"pass(?:word|wd|phrase)?{_ASSIGNED}",
    rf"pwd{_ASSIGNED}",
    rf"secret(?:[_-]?key(?:_base)?)?{_ASSIGNED}",
    r"secret_access_key +[^\s$-]",
    rf"token(?!s){_ASSIGNED}",
    rf"key(?:(?<=api.key)|(?<=apikey)|(?<=access.key)|(?<=accesskey)|(?<=accountkey)|(?<=private.key)){_ASSIGNED}",
    rf"credential{_ASSIGNED}",
    rf"authorization{_ASSIGNED}",
    rf"cookie{_ASSIGNED}",
    r"password is \S",
    r"identified by '",
    r"password '",
    r"bearer (?=[\w.~+/-]{0,40}\d|[\w.~+/-]{20})[\w.~+/-]{8}",
    r"basic (?=[a-z+/]{0,40}[\d=])[a-z0-9+/=]{12}",
    r"--(?:[a-z]{1,20}-){0,2}(?:password|passwd|pass|token|secret|(?:api|secret|access|private)-?key)"
    r"[ =]+[^\s$-]",
    r"://[^\s/@:]{0,200}:(?!\d{1,5}/)[^\s@]{1,200}@",
    r"://(?:(?<=http://)|(?<=https://))[^\s/@?#]{1,200}@",
    r"curl\b.{0,500} (?:-[a-z]{0,8}u|--user)[ =]?[^\s:]{1,200}:\S",
    r"mysql.{0,200} -p\S",
    r"redis-cli.{0,200} -a +\S",
    r"sshpass +-p",
    r"login(?: [^;&|]{0,200})? -p +\S",
    r"sig(?<=[?&]sig)=[\w%]{16}",
    r"signature=[\w%]{16}",
    r"key(?<=[?&]key)=[\w-]{16}",
    r"hooks\.slack\.com/services/\w",
    r"discord(?:app)?\.com/api/webhooks/\d",
)
_CREDENTIAL = re.compile("|".join(_PREFIXED_KEYS + _AFTER_A_LABEL))
_KEY_VARIABLE = re.compile(rf"_KEY{_ASSIGNED}")  # in capitals only, since `sort_key = ...` is ordinary code
_WORDS = re.compile(r"[A-Z][a-z]{2,}|[a-z]{3,}")
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_-]{32,}")
_CHANGE_OF_CASE = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[a-z0-9])")
_MARKS = ("writeOnly", "secret", "sensitive", "x-secret", "x-sensitive")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """For `password`, `apiKey` or `X-Auth-Token`, but not for `max_tokens` or `author`."""
    return name.endswith("_KEY") or bool(_SECRET_NAME.search(_WORD_BREAK.sub(" ", name).lower()))


def holds_credential(text: str) -> bool:
    """Whether it has a well-known kind of key in it, or something that is labelled as a password or a key."""
    return bool(_CREDENTIAL.search(text.replace("\\\n", " ").lower()) or _KEY_VARIABLE.search(text))


def looks_random(text: str) -> bool:
    """Whether it has a long run of mixed letters, as a key does and a path or a hash does not."""
    if len(text) < 32 or text.islower():
        return False
    return any(map(_is_mixed, _LONG_RUN.findall(text)))


def _is_mixed(run: str) -> bool:
    if sum(map(len, _WORDS.findall(run))) >= len(run) * 0.75 and not re.search(r"\d", run):
        return False
    return sum(map(str.isupper, run)) >= len(run) / 5 and len(_CHANGE_OF_CASE.findall(run)) >= len(run) / 4


@lru_cache(maxsize=1024)
def secret_properties(*schemas: JsonText | None) -> frozenset[str]:
    """The lower-case names of the properties, at any depth, that these schemas mark as secret."""
    return frozenset(name.lower() for text in schemas if text for name in _marked_properties(text.value))


def _marked_properties(schema: dict[str, Any]) -> Iterator[str]:
    for _, part in walk(schema):
        if isinstance(part, dict) and isinstance(part.get("properties"), dict):
            yield from (name for name, own in part["properties"].items() if _is_marked(own, schema, set()))


def _is_marked(part: object, schema: dict[str, Any], followed: set[str]) -> bool:
    if isinstance(part, list):
        return any(_is_marked(item, schema, followed) for item in part)
    if not isinstance(part, dict):
        return False
    if part.get("format") in ("password", "secret") or any(part.get(mark) is True for mark in _MARKS):
        return True
    inner = [part.get(key) for key in ("anyOf", "oneOf", "allOf", "items", "additionalProperties")]
    if isinstance(reference := part.get("$ref"), str) and reference not in followed:
        followed.add(reference)
        target: Any = schema
        for step in reference.split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        inner.append(target)
    return _is_marked(inner, schema, followed)
