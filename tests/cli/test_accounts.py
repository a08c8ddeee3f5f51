"""`user` and `token`."""

from sqlalchemy import select
from werkzeug.security import check_password_hash

from toolpolicy.store.accounts import tokens
from toolpolicy.store.sql import tables


def has_password(database, password):
    with database.reading() as connection:
        return check_password_hash(connection.scalar(select(tables.users.c.password_hash)), password)


def test_a_user_is_added_listed_given_a_new_password_and_removed(cli, database):
    added = cli("user", "add", "operator", "--role", "Editor", input="\ufefffirst password\r\n")

    assert (added.exit_code, added.stdout) == (0, "")
    assert has_password(database, "first password")
    assert cli("user", "list").stdout == "operator  editor\n"
    cli("user", "passwd", "Operator", input=" second password \n")
    assert has_password(database, " second password ")
    assert cli("user", "remove", "operator").exit_code == 0
    assert cli("user", "list").stdout == ""


def test_mistakes_about_users_exit_with_2_and_change_nothing(cli):
    cli("user", "add", "admin", "--role", "admin", input="long enough\n")

    for arguments, password, message in [
        (["add", "other"], "short\n", "password: must have"),
        (["add", "other"], b"\xff" * 9, "password: is not UTF-8"),
        (["add", "Admin"], "long enough\n", "already a user"),
        (["passwd", "admn"], "long enough\n", "did you mean 'admin'?"),
        (["remove", "admin"], "", "the last admin"),
    ]:
        result = cli("user", *arguments, input=password)
        assert result.exit_code == 2 and message in result.stderr
    assert cli("user", "list").stdout == "admin  admin\n"


def test_a_token_is_printed_alone_and_once_and_works_until_it_is_revoked(cli, demo, database):
    made = cli(
        "token", "create", "ci", "--profile", "admin chat", "--profile", "Codebox Sandbox", "--expires", "9d"
    )
    [secret] = made.stdout.splitlines()

    assert tokens.authenticate(database, secret).profiles == ["admin chat", "codebox sandbox"]
    listed = cli("token", "list").stdout
    assert listed.startswith("ci  runtime  expires 2") and "admin chat; codebox sandbox" in listed
    assert secret not in listed + made.stderr
    assert cli("token", "revoke", "ci").exit_code == 0
    assert tokens.authenticate(database, secret) is None


def test_mistakes_about_tokens_exit_with_2_and_print_no_token(cli):
    cli("token", "create", "ci")

    for arguments, message in [
        (["create", "CI"], "already a token"),
        (["create", "other", "--profile", "absent"], "no profile named 'absent'"),
        (["create", "other", "--expires", "soon"], "'soon' is not a span"),
        (["create", "other", "--expires", "2001-01-01"], "not in the future"),
        (["create", "other", "--role", "viewer", "--profile", "p"], "cannot be bound"),
        (["create", "other", "--role", "admin"], "'admin' is not one of"),
        (["revoke", "absent"], "no token named 'absent'"),
    ]:
        result = cli("token", *arguments)
        assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr
    assert cli("token", "list").stdout == "ci  runtime  never expires  any profile or context\n"


def test_a_refused_user_or_token_leaves_no_new_database_behind(cli, tmp_path):
    assert cli("user", "add", "operator", input="short\n").exit_code == 2
    assert cli("token", "create", "runtime", "--profile", "nope").exit_code == 2
    assert list(tmp_path.iterdir()) == []
    assert cli("token", "create", "runtime").exit_code == 0
    assert cli("token", "list").stdout.startswith("runtime")
