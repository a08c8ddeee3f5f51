"""`user` and `token`."""

from sqlalchemy import select
from werkzeug.security import check_password_hash

from toolpolicy.store.accounts import tables, tokens

from ..store.dumping import restore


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


def test_a_users_groups_are_given_replaced_and_listed(cli):
    cli("user", "add", "ana", "--group", "ops", "--group", "Finance", "--group", "OPS", input="long enough\n")
    assert cli("user", "list").stdout == "ana  viewer  Finance; ops\n"

    for arguments, message in [
        (["ana"], "--none"),
        (["ana", "Owner"], "token's owner"),
        (["ana", ""], "groups[0]"),
        (["bo", "x"], "no user"),
    ]:
        result = cli("user", "groups", *arguments)
        assert result.exit_code == 2 and message in result.stderr
    cli("user", "groups", "Ana", "on call")
    assert cli("user", "list").stdout == "ana  viewer  on call\n"
    cli("user", "groups", "ana", "--none")
    assert cli("user", "list").stdout == "ana  viewer\n"


def test_a_tokens_owner_is_a_user_and_it_ends_with_them(cli, database):
    cli("user", "add", "ana", input="long enough\n")
    assert (
        "'anna' is not a user; did you mean 'ana'?" in cli("token", "create", "t", "--owner", "anna").stderr
    )
    owned, other = (
        cli("token", "create", *more).stdout.strip() for more in (["t", "--owner", "ANA"], ["ci"])
    )
    assert "owned by ana" in cli("token", "list").stdout

    assert "Revoked their token 't'" in cli("user", "remove", "ana").stderr
    assert tokens.authenticate(database, owned) is None and tokens.authenticate(database, other)


def test_an_earlier_schema_keeps_its_accounts_and_refuses_groups_and_owners(cli, url):
    restore(url, "0006")
    assert cli("user", "add", "ana", input="long enough\n").exit_code == 0
    assert cli("token", "create", "laptop").exit_code == 0

    for arguments in ("user add bo --group x", "user groups ana x", "token create t --owner ana"):
        result = cli(*arguments.split(), input="long enough\n")
        assert result.exit_code == 2 and "toolpolicy db upgrade" in result.stderr
    assert "ana" in cli("user", "list").stdout and "laptop" in cli("token", "list").stdout
    assert cli("user", "remove", "ana").exit_code == 0
