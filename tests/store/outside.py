"""What happens to a store from outside: SQL by hand, and other processes."""

import multiprocessing
import sqlite3
from contextlib import closing, contextmanager

import psycopg

FORK = multiprocessing.get_context("fork")
PATIENCE = 60  # seconds; reached only by a test that fails


def path_of(url):
    return url.removeprefix("sqlite:///")


def connect(url):
    if url.startswith("sqlite"):
        return closing(sqlite3.connect(path_of(url), isolation_level=None))
    return psycopg.connect(url, autocommit=True)


def sql(url, statement):
    with connect(url) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def child(function, *arguments):
    """Starts the function in a forked process. Gives a function that waits for its result or its error."""
    receiver, sender = FORK.Pipe(duplex=False)

    def run():
        try:
            sender.send((function(*arguments), None))
        except Exception as error:
            sender.send((None, error))

    def result():
        assert receiver.poll(PATIENCE), "the child hangs"
        value, error = receiver.recv()
        if error:
            raise error
        return value

    process = FORK.Process(target=run)
    process.start()
    sender.close()
    try:
        yield result
    finally:
        process.kill()
        process.join()


def in_child(function, *arguments):
    with child(function, *arguments) as result:
        return result()
