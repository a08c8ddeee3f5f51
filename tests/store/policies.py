"""Small policies, and short ways to ask about them."""

from toolpolicy.store.revisions import history

CHAT = {"modes": ["chat"]}


def tools(*names, description=""):
    """A policy in which the profile `chat` sees these tools."""
    return {
        "abilities": [{"name": f"test/{name}", "description": description} for name in names],
        "projections": [{"name": name, "ability": f"test/{name}"} for name in names],
        "profiles": [{"name": "chat", "context": CHAT}],
    }


def numbered(count, prefix="tool", description=""):
    return tools(*(f"{prefix}_{number}" for number in range(count)), description=description)


def seen(resolver):
    return resolver.resolve(profile="chat").names


def revisions(database, *, skip=0, limit=None, rows=None, **search):
    with database.reading() as connection:
        return history.find(connection, history.Search.parse(search), skip=skip, limit=limit, rows=rows)
