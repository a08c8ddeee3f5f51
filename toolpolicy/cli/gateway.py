"""`gateway`."""

import click


@click.command()
def gateway() -> None:
    raise NotImplementedError
