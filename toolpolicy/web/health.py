"""Probes for a load balancer."""

from flask import Blueprint

from .access import ANYONE, needs
from .state import service

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
@needs(ANYONE)
def healthz() -> dict[str, str]:
    return {"status": "ok"}


@blueprint.get("/readyz")
@needs(ANYONE)
def readyz() -> dict[str, str]:
    """The database answers, its schema is current, and its policy loads."""
    service().reader.current()
    return {"status": "ready"}
