"""An audited token that keeps asking for its tools, as a gateway does to learn of a change."""

from ..policy.decide.request import Request
from .asking import snapshot_for
from .caller import Caller
from .service import Service


def excused(service: Service, caller: Caller, request: Request) -> Caller:
    """The caller for a `resolve`. It may keep one out of the activity only if that repeats an earlier one.

    Each process records the first again each day, and whenever the policy has changed.
    """
    if request.record or not caller.is_audited or not request.bare_profile:
        return caller
    snapshot = snapshot_for(service, caller, request)
    is_first = snapshot.is_first_time((caller.name, request.profile, request.run, service.now().date()))
    return caller if is_first else caller._replace(is_audited=False)
