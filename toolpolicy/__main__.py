"""The `toolpolicy` program."""

import sys


def run() -> None:
    if sys.argv[1:2] == ["hook"]:
        # A hook runs before each tool call, so its usual form does without the command line's imports.
        from .adapters.hooks.quick_start import run_if_usual

        run_if_usual(sys.argv[2:])
    from .cli import main

    main(prog_name="toolpolicy")


if __name__ == "__main__":
    run()
