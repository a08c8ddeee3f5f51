"""The triggers that renew the stamp. Without them a change by hand would never reach a running reader."""

from sqlalchemy import Connection

from .tables import POLICY_TABLES
from .versions import FIRST_VERSION

_EVENTS = ("insert", "update", "delete")
_ON_POSTGRES = "FROM pg_trigger WHERE tgfoid = to_regproc('renew_stamp')"
_RENEW_STAMP = (
    "CREATE OR REPLACE FUNCTION renew_stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
    " IF current_setting('toolpolicy.renewed', true) = TG_TABLE_SCHEMA THEN RETURN NULL; END IF;"
    " PERFORM set_config('toolpolicy.renewed', TG_TABLE_SCHEMA, true);"
    " EXECUTE 'UPDATE ' || quote_ident(TG_TABLE_SCHEMA) || '.stamp SET value = gen_random_uuid()';"
    " RETURN NULL; END $$"
)

# For each kind of database, an expression whose value changes when a trigger is dropped, disabled or made
# anew. It is part of the stamp that readers compare, so they then reload, and look at the triggers.
MARKS = {
    "sqlite": "(SELECT schema_version FROM pragma_schema_version)",
    "postgresql": f"(SELECT string_agg(tgrelid::regclass || xmin::text, '' ORDER BY oid) {_ON_POSTGRES})",
}


def unwatched_tables(connection: Connection, version: str) -> list[str]:
    """The policy's tables in which a change could leave the stamp as it is."""
    tables = [table.name for table in POLICY_TABLES if table.info.get("since", FIRST_VERSION) <= version]
    if connection.dialect.name == "sqlite":
        query = "SELECT tbl_name, name FROM sqlite_master WHERE type = 'trigger'"
        found = {tuple(row) for row in connection.exec_driver_sql(query)}
        return [name for name in tables if any((name, f"stamp_{name}_{on}") not in found for on in _EVENTS)]
    # `A` fires always. `O`, which the first schema has, not in a session that acts as a replica.
    firing = "('A', 'O')" if version == FIRST_VERSION else "('A')"
    query = f"SELECT tgrelid::regclass::text {_ON_POSTGRES} AND tgenabled IN {firing}"
    watched = set(connection.exec_driver_sql(query).scalars())
    return [name for name in tables if name not in watched]


def mend(connection: Connection, version: str) -> list[str]:
    """Put back the triggers that are missing, and return their tables."""
    tables = unwatched_tables(connection, version)
    for table in tables:
        for statement in _on_sqlite(table) if connection.dialect.name == "sqlite" else _on_postgres(table):
            connection.exec_driver_sql(statement)
    if tables:  # they may have been changed meanwhile, which the next write will then record
        connection.exec_driver_sql("UPDATE stamp SET value = value || '+'")
    return tables


def _on_sqlite(table: str) -> list[str]:
    renew = "BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END"
    return [
        *(f"DROP TRIGGER IF EXISTS stamp_{table}_{on}" for on in _EVENTS),
        *(f"CREATE TRIGGER stamp_{table}_{on} AFTER {on} ON {table} {renew}" for on in _EVENTS),
    ]


def _on_postgres(table: str) -> list[str]:
    return [
        _RENEW_STAMP,
        f"DROP TRIGGER IF EXISTS stamp_{table} ON {table}",
        f"CREATE TRIGGER stamp_{table} BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON {table}"
        " FOR EACH STATEMENT EXECUTE FUNCTION renew_stamp()",
        f"ALTER TABLE {table} ENABLE ALWAYS TRIGGER stamp_{table}",
    ]
