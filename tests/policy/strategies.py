"""Random policies and contexts. Their few names overlap on purpose, so that the rules meet each other."""

from hypothesis import strategies as st

TOOLS = ["fs_read", "fs_write", "git_push", "Git_Read", "search"]
RUNTIME_TOOLS = ["client_ask", "fs_pick", "SEARCH"]
ABILITIES = ["fs/read", "fs/write", "git/push"]
PATTERNS = ["*", "fs_*", "*_read", "g*_*h", "fs/*", "*/p*", "old_*"]

names = st.sampled_from([*TOOLS, "client_ask", "fs_pick"])
entries = st.lists(
    names | st.sampled_from([*PATTERNS, *ABILITIES, "FS_WRITE", "old_name", "old/name"]), max_size=4
)
category = st.sampled_from(["files", "git", "web"])
mode = st.sampled_from(["chat", "pipeline", "system"])
action = st.sampled_from(["direct", "preview", "forbidden"])
level = st.sampled_from(["public", "author", "admin"])
location = st.sampled_from(["runner", "control_plane", "disabled"])


@st.composite
def some_of(draw, most, **fields):
    """A few of the fields. With all of them at once, nearly every tool would be hidden."""
    chosen = draw(st.lists(st.sampled_from(list(fields)), max_size=most, unique=True))
    return {field: draw(fields[field]) for field in chosen}


tool_policies = st.fixed_dictionaries(
    {
        "mode": st.sampled_from(["allow", "deny"]),
        "tools": entries,
        "categories": st.lists(category, max_size=2),
    }
)
contexts = some_of(
    5,
    modes=st.lists(mode, max_size=2),
    interactive=st.just(True),
    access_level=level,
    agent=st.just("bot"),
    allow_only=entries,
    allow_only_explicit=st.just(True),
    tool_policy=tool_policies,
    deny=entries,
    categories=st.lists(category, max_size=2),
    autonomous=st.just(False),
    allow_write_tools=st.just(True),
    host_tool_policy=st.fixed_dictionaries(
        {
            "default_location": location,
            "tools": st.dictionaries(
                names, st.fixed_dictionaries({"execution_location": location}), max_size=3
            ),
        }
    ),
    runtime_tools=st.lists(st.sampled_from(RUNTIME_TOOLS), min_size=1, unique=True).map(
        lambda chosen: [{"name": name} for name in chosen]
    ),
    required_tools=st.lists(names, max_size=2),
)
ability_fields = some_of(
    2,
    description=st.just("Another description."),
    writes=st.just(True),
    access_level=level,
    enabled=st.booleans(),
    available=st.booleans(),
    former_names=st.sampled_from([["old/name"], ["fs/read"]]),
)
projection_fields = some_of(
    3,
    modes=st.lists(mode, min_size=1, max_size=2),
    requires_opt_in=st.just(True),
    requires_pipeline_opt_in=st.just(True),
    mandatory=st.just(True),
    enabled=st.booleans(),
    action_policy=action,
    action_policy_by_mode=st.dictionaries(mode, action, max_size=3),
    former_names=st.sampled_from([["old_name"], ["fs_read"], ["search"]]),
    input_schema=st.just({"type": "object", "required": ["path"]}),
)
agent_fields = some_of(
    2,
    tool_policy=tool_policies,
    action_policy=st.fixed_dictionaries(
        {
            "tools": st.dictionaries(names, action, max_size=2),
            "categories": st.dictionaries(category, action, max_size=2),
        }
    ),
)


@st.composite
def documents(draw, profiles=()):
    """Every tool, the agent `bot`, and a profile for each name given."""
    usual = {"modes": ["chat", "pipeline"]}
    return {
        "abilities": [
            {"name": name, "category": draw(category), **draw(ability_fields)} for name in ABILITIES
        ],
        "projections": [
            {"name": name, "ability": draw(st.sampled_from(ABILITIES)), **usual, **draw(projection_fields)}
            for name in TOOLS
        ],
        "agents": [{"name": "bot", **draw(agent_fields)}],
        "profiles": [{"name": name, "context": draw(contexts)} for name in profiles],
    }
