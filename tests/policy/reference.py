"""The rules as a plain loop over plain documents. It shares no code with the resolver."""

from fnmatch import fnmatchcase

LEVELS = ["public", "authenticated", "author", "editor", "admin"]
ACTIONS = ["direct", "preview", "forbidden"]


def matched(entries, tool, ability, removing=False):
    for entry in entries:
        record = ability if "/" in entry else tool
        names = [record["name"], *(record.get("former_names", []) if removing else [])] if record else []
        if any(fnmatchcase(name.lower(), entry.lower()) for name in names):
            return True
    return False


def rejects(policy, tool, ability):
    if not policy:
        return False
    denies = policy["mode"] == "deny"
    listed = matched(policy.get("tools", []), tool, ability, denies)
    return denies == (listed or ability.get("category") in policy.get("categories", []))


def listing(guardrails, field, tool, ability):
    """Whether any guardrail has the tool in that list, and no exception that leaves the tool alone."""
    return any(
        matched(guardrail.get(field, []), tool, ability, removing=True)
        and not any(
            matched(one["tools"], tool, ability) and not {"also", "arguments"} & one.keys()
            for one in guardrail["exceptions"]
        )
        for guardrail in guardrails
    )


def guardrails_of(document, context, profile, now):
    """The run's enforced guardrails, each with only those of its exceptions that apply to the run now."""

    def applies(one):
        return profile in one.get("profiles", [profile]) and ("until" not in one or now < one["until"])

    return [
        guardrail | {"exceptions": list(filter(applies, guardrail.get("exceptions", [])))}
        for guardrail in document.get("guardrails", [])
        if guardrail.get("enforce", True)
        and (guardrail.get("always") or guardrail["name"] in context.get("guardrails", []))
    ]


def passes(guardrail, rule, tool, ability, arguments):
    """For a rule of the kind text, and a call that gives every argument."""
    if not matched(rule["tools"], tool, ability, removing=True):
        return True
    for name in rule["arguments"]:
        about = [
            one
            for one in guardrail["exceptions"]
            if matched(one["tools"], tool, ability) and name in one.get("arguments", [name])
        ]
        if all("also" in one for one in about):
            also = [value for one in about for value in one["also"]]
            if arguments[name] in rule.get("never", []):
                return False
            if "only" in rule and arguments[name] not in rule["only"] + also:
                return False
    return True


def reasons(tool, ability, agent, context, only, without, guardrails):
    get, modes = context.get, context.get("modes") or ["pipeline"]
    allowing = [p for p in (agent.get("tool_policy"), get("tool_policy")) if p and p["mode"] == "allow"]
    grants = [*get("allow_only", []), *(entry for policy in allowing for entry in policy.get("tools", []))]
    named = tool["name"].lower() in map(str.lower, grants)
    category_allowed = any(ability.get("category") in policy.get("categories", []) for policy in allowing)
    location = "runner"
    if host := get("host_tool_policy"):
        own = host["tools"].get(tool["name"])
        location = own["execution_location"] if own else host["default_location"]
    outranked = LEVELS.index(get("access_level", "public")) < LEVELS.index(
        ability.get("access_level", "public")
    )
    unattended = get("autonomous", True) and not get("allow_write_tools")
    has_list = get("allow_only") or get("allow_only_explicit")
    optional = not tool.get("mandatory")
    gates = {
        "denied": matched(get("deny", []), tool, ability, removing=True),
        "guardrail": listing(guardrails, "deny", tool, ability),
        "disabled": not (tool.get("enabled", True) and ability.get("enabled", True)),
        "unavailable": not ability.get("available", True),
        "mode_mismatch": not set(tool["modes"]) & set(modes),
        "host_policy": location == "disabled",
        "access_level": (get("interactive") or "chat" in modes) and outranked,
        "not_opted_in": (tool.get("requires_opt_in") or location == "control_plane") and not named,
        "agent_policy": optional and rejects(agent.get("tool_policy"), tool, ability),
        "run_policy": optional and rejects(get("tool_policy"), tool, ability),
        "category": optional and get("categories") and ability.get("category") not in get("categories"),
        "allow_only": optional and has_list and not matched(get("allow_only", []), tool, ability),
        "autonomous_write": optional
        and unattended
        and ability.get("writes")
        and not (named or category_allowed),
        "pipeline_opt_in": optional
        and "pipeline" in modes
        and tool.get("requires_pipeline_opt_in")
        and not named,
        "narrowed": (only is not None and not matched(only, tool, ability))
        or matched(without, tool, ability, removing=True),
    }
    return [code for code, blocks in gates.items() if blocks]


def action(tool, ability, agent, modes):
    rules = agent.get("action_policy", {})
    by_mode = [ruling for mode, ruling in tool.get("action_policy_by_mode", {}).items() if mode in modes]
    return (
        rules.get("tools", {}).get(tool["name"])
        or rules.get("categories", {}).get(ability.get("category"))
        or max(by_mode, key=ACTIONS.index, default=None)
        or tool.get("action_policy", "direct")
    )


def answer(document, context, only=None, without=(), profile=None, now=None, arguments=None):
    """The visible tools with their actions, and the hidden ones with their reasons.

    With `arguments`, an action is that of such a call. `now` is text, as an exception's `until` is.
    """
    guardrails = guardrails_of(document, context, profile, now)
    abilities = {ability["name"]: ability for ability in document["abilities"]}
    agent = next((agent for agent in document["agents"] if agent["name"] == context.get("agent")), {})
    modes = context.get("modes") or ["pipeline"]
    tools = [(tool, abilities[tool["ability"]]) for tool in document["projections"]]
    stored = {tool["name"].lower() for tool, _ in tools}
    for tool in context.get("runtime_tools", []):
        if tool["name"].lower() not in stored:
            tools.append(({**tool, "modes": modes, "requires_opt_in": True}, {}))
    visible, hidden = {}, {}
    for tool, ability in tools:
        if codes := reasons(tool, ability, agent, context, only, without, guardrails):
            hidden[tool["name"]] = codes
        else:
            actions = [action(tool, ability, agent, modes)]
            actions += ["preview"] * listing(guardrails, "preview", tool, ability)
            actions += [
                rule.get("action", "forbidden")
                for guardrail in (guardrails if arguments else [])
                for rule in guardrail.get("rules", [])
                if not passes(guardrail, rule, tool, ability, arguments)
            ]
            visible[tool["name"]] = max(actions, key=ACTIONS.index)
    return visible, hidden
