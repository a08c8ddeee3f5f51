"""The command line. Exit status: 0 fine, 1 the answer is no, 2 bad input or a fault."""

import gc
import io
import os
import sys
from contextlib import suppress
from functools import partial
from typing import Any

import click

from ..base.errors import ToolPolicyError
from ..client.server import RefusedChangeError
from ..policy.edit.change import BrokenContractError
from . import (
    accounts,
    activity,
    approvals,
    asking,
    audit,
    changing,
    checking,
    database,
    gateway,
    hook,
    importing,
    init,
    reading,
    runs,
    serve,
    suggest,
    waiting,
    webhooks,
)
from .options import database_option
from .output import say


class _Main(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())  # a closed input is an empty one
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # an export is UTF-8 whatever the locale
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        # A command builds whole policies, which the cycle collector would walk again and again.
        ctx.call_on_close(partial(gc.set_threshold, *gc.get_threshold()))
        gc.set_threshold(200_000)
        try:
            return super().invoke(ctx)
        except ToolPolicyError as error:
            say(f"Error: {error}")
            ctx.exit(1 if isinstance(error, BrokenContractError | RefusedChangeError) else 2)
        except (click.Abort, KeyboardInterrupt):
            say("Stopped.")
            ctx.exit(2)  # not click's 1, which here means "no"
        except (OSError, MemoryError) as error:
            if not isinstance(error, BrokenPipeError):  # whoever reads the output has seen enough
                say(f"Error: {str(error) or 'out of memory'}")
            with suppress(OSError):  # or Python would try the unwritten output again as it exits
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(2)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="toolpolicy")
@database_option
def main() -> None:
    """Which tools may this agent run see and call, and why?

    Exit status: 0 fine; 1 the answer is no; 2 bad input or a fault. A FILE of - is standard input.
    """


for command in (
    serve.serve,
    asking.resolve,
    asking.explain,
    asking.check,
    asking.admit,
    approvals.approvals,
    runs.run,
    webhooks.webhooks,
    changing.apply,
    reading.export,
    changing.revert,
    importing.import_,
    waiting.waiting,
    checking.test,
    checking.lint,
    reading.history,
    activity.activity,
    suggest.suggest,
    accounts.user,
    accounts.token,
    audit.audit,
    gateway.gateway,
    init.init,
    hook.hook,
    database.db,
):
    main.add_command(command)
