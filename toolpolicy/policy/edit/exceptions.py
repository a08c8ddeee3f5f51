"""Adding an exception to a guardrail, without repeating one that it has."""

from ...base.fields import key_of
from ..model.exceptions import GuardrailException
from ..model.records import Guardrail
from .draft import Draft


def add_exception(draft: Draft, guardrail: str, exception: GuardrailException) -> None:
    """Its patterns join an exception that differs only in its patterns. Adding it twice changes nothing."""
    record = draft.find(Guardrail, guardrail, "guardrail")
    exceptions = list(record.exceptions)
    for index, old in enumerate(exceptions):
        if _terms(old) == _terms(exception):
            also = tuple(dict.fromkeys(old.also + exception.also))
            also_files = tuple(dict.fromkeys(old.also_files + exception.also_files))
            exceptions[index] = old.but(also=also, also_files=also_files)
            break
    else:
        exceptions.append(exception)
    draft.put(record.but(exceptions=tuple(exceptions)))


def _terms(exception: GuardrailException) -> tuple[object, ...]:
    lists = (exception.profiles, exception.tools, exception.arguments)
    return *(set(map(key_of, names)) for names in lists), exception.adds, exception.until, exception.reason
