# Each case gives a request (`ask`) against the one policy, and any of:
#   tools     every visible tool            shows     some visible tools, with their actions
#   hides     some hidden tools, with every reason
#   missing   missing_required              warns     every warning: its code, and some of its words
#   check     a tool, then its action and reasons      error     some words of the error
# A case without `warns` must earn no warning.
policy:
  abilities:
    - {name: core/done, category: core}
    - {name: files/read, category: files, former_names: [disk/read]}
    - {name: files/write, category: files, writes: true}
    - {name: git/push, category: git, writes: true}
    - {name: ops/logs, category: ops, access_level: editor}
    - {name: web/fetch, category: web}
    - {name: mail/send-mail}
  projections:
    - {name: done, ability: core/done, modes: [chat, pipeline], mandatory: true}
    - {name: read, ability: files/read, modes: [chat, pipeline], former_names: [open_file]}
    - {name: read_raw, ability: files/read, modes: [system]}
    - {name: write, ability: files/write, modes: [chat, pipeline]}
    - name: push
      ability: git/push
      modes: [chat, pipeline, system]
      requires_opt_in: true
      action_policy: preview
      action_policy_by_mode: {pipeline: direct, system: forbidden}
    - {name: logs, ability: ops/logs, modes: [chat, pipeline]}
    - {name: fetch, ability: web/fetch, modes: [chat, pipeline], requires_pipeline_opt_in: true}
  agents:
    - {name: reader, tool_policy: {mode: allow, tools: [logs], categories: [web]}}
    - {name: pusher, tool_policy: {mode: allow, tools: [push]}}
    - {name: careful, action_policy: {tools: {READ: direct}, categories: {files: preview, git: direct}}}
    - {name: sloppy, tool_policy: {mode: deny, tools: [psuh]}, action_policy: {categories: {flies: preview}}}
  profiles:
    - {name: editor chat, context: {modes: [chat], access_level: editor, required_tools: [read]}}
    - {name: guest chat, context: {modes: [chat]}}
    - {name: browser, context: {modes: [chat], allow_only: [read, pick]}}

cases:
  # The context
  no modes means pipeline:
    ask: {context: {}}
    tools: [done, logs, read]
    hides: {fetch: [pipeline_opt_in], write: [autonomous_write], push: [not_opted_in, autonomous_write]}
  empty modes mean pipeline:
    ask: {context: {modes: []}}
    tools: [done, logs, read]
  an inert mode alone gives nothing, not the default:
    ask: {context: {modes: [sandbox]}}
    tools: []
  modes are trimmed and lower-cased:
    ask: {context: {modes: [" SYSTEM ", system]}}
    tools: [read_raw]
  mode stands in for modes:
    ask: {context: {mode: system}}
    tools: [read_raw]
  modes wins over mode:
    ask: {context: {mode: chat, modes: [system]}}
    tools: [read_raw]
  null means not given:
    ask: {context: {modes: null, agent: null, deny: null, autonomous: null, allow_only: null}}
    tools: [done, logs, read]
  an empty mapping or list means no policy:
    ask: {context: {tool_policy: [], host_tool_policy: {}}}
    tools: [done, logs, read]
  one string is a list of one:
    ask: {context: {modes: chat, allow_only: read}}
    tools: [done, read]
  a chat run is interactive whatever it says:
    ask: {context: {modes: [chat], interactive: false}}
    hides: {logs: [access_level]}
  the needed access level is enough:
    ask: {context: {interactive: true, access_level: editor}}
    shows: {logs: direct}
  an explicit empty allow list leaves the mandatory tools:
    ask: {context: {allow_only: [], allow_only_explicit: true}}
    tools: [done]
  an allow policy that lists nothing allows nothing:
    ask: {context: {tool_policy: {mode: allow}}}
    tools: [done]
  a person behind the run lifts the write gate:
    ask: {context: {autonomous: false}}
    shows: {write: direct}
    hides: {push: [not_opted_in]}
  so does allow_write_tools:
    ask: {context: {allow_write_tools: true}}
    shows: {write: direct}
  so does an allowed category:
    ask: {context: {tool_policy: {mode: Allow, categories: [" Files "]}}}
    tools: [done, read, write]
  the categories filter does not:
    ask: {context: {categories: [files]}}
    tools: [done, read]
  a host policy disables what it does not locate:
    ask: {context: {host_tool_policy: {tools: {READ: {execution_location: runner}}}}}
    tools: [read]
    hides: {done: [host_policy]}
  a control plane tool must be named:
    ask: {context: {allow_only: ["*", read], host_tool_policy: {default_location: control_plane}}}
    tools: [read]
  a named control plane tool can still be denied:
    ask: {context: {allow_only: [read], deny: [read], host_tool_policy: {default_location: control_plane}}}
    hides: {read: [denied]}
  an agent's allow list does not widen the run's:
    ask: {context: {agent: pusher, allow_only: [read]}}
    hides: {push: [allow_only], read: [agent_policy]}
  an agent's tools and categories both count, and its name ignores case:
    ask: {context: {agent: READER, modes: [chat], access_level: admin}}
    tools: [done, fetch, logs]
  a hidden, forbidden or unknown required tool is missing:
    ask: {context: {modes: [system], allow_only: ["*", push], required_tools: [read_raw, push, READ, zzz]}}
    missing: [push, read, zzz]
    warns: {unmatched_entry: "'zzz' in context.required_tools"}

  # Mistakes
  an unknown key is an error:
    ask: {context: {alow_only: [read]}}
    error: "context.alow_only: is not a known key; did you mean 'allow_only'?"
  an unknown agent is an error:
    ask: {context: {agent: raeder}}
    error: "no agent named 'raeder'; did you mean 'reader'?"
  an unknown profile is an error:
    ask: {profile: guest caht}
    error: did you mean 'guest chat'?
  a misspelt policy mode is an error:
    ask: {context: {tool_policy: {mode: alow}}}
    error: did you mean 'allow'?
  a policy needs a mode:
    ask: {context: {tool_policy: {tools: [read]}}}
    error: "context.tool_policy.mode: is required"
  an entry that could match no name is an error:
    ask: {context: {deny: ["read, write"]}}
    error: "context.deny[0]"
  a required tool cannot be a pattern:
    ask: {context: {required_tools: ["re*"]}}
    error: "context.required_tools[0]"
  a profile with a context is an error:
    ask: {profile: browser, context: {}}
    error: not both
  neither is an error:
    ask: {}
    error: give a profile or a context

  # Entries
  entries are trimmed and ignore case:
    ask: {context: {allow_only: [" PUSH "]}}
    tools: [done, push]
  a star and a name mean the usual tools and that one:
    ask: {context: {allow_only: ["*", push]}}
    tools: [done, logs, push, read]
  a pattern, an ability and a category name nothing:
    ask: {context: {allow_only: ["pus*", git/push], tool_policy: {mode: allow, categories: [git]}}}
    hides: {push: [not_opted_in]}
  an ability covers each of its projections:
    ask: {context: {modes: [pipeline, system], deny: [files/read]}}
    hides: {read: [denied], read_raw: [denied]}
  a pattern without a slash does not reach abilities:
    ask: {context: {deny: ["files*"]}}
    shows: {read: direct}
    warns: {unmatched_entry: "'files*'"}
  a deny removes a mandatory tool:
    ask: {context: {deny: [done]}}
    hides: {done: [denied]}
  a deny policy spares it:
    ask: {context: {tool_policy: {mode: deny, tools: ["*"]}}}
    tools: [done]

  # Former names
  what removes a tool matches its former names:
    ask: {context: {deny: [open_file], tool_policy: {mode: deny, tools: ["open_*"]}}, without: [disk/read]}
    hides: {read: [denied, run_policy, narrowed]}
  a former name grants nothing:
    ask: {context: {allow_only: [open_file]}}
    tools: [done]
    warns: {unmatched_entry: it was renamed to 'read'}
  nor does an ability's:
    ask: {context: {}, only: [disk/read]}
    tools: []
    warns: {unmatched_entry: it was renamed to 'files/read'}

  # Actions
  a projection's action is the default:
    ask: {context: {modes: [chat], allow_only: [push]}}
    check: [push, preview, [needs_approval]]
  a mode's action overrides it:
    ask: {context: {modes: [chat, pipeline], allow_only: [push]}}
    check: [push, direct, []]
  the strictest of the run's modes counts:
    ask: {context: {modes: [pipeline, system], allow_only: [push]}}
    shows: {push: forbidden}
    check: [push, forbidden, [action_forbidden]]
  an agent's category overrides the mode, and its tool overrides the category:
    ask: {context: {agent: careful, modes: [chat, system], allow_only: [push, read, write]}}
    shows: {push: direct, read: direct, write: preview}

  # only and without
  only removes even mandatory tools, and names none:
    ask: {context: {}, only: [read, push]}
    tools: [read]
    hides: {done: [narrowed], push: [not_opted_in, autonomous_write]}
  an empty only leaves nothing:
    ask: {profile: guest chat, only: []}
    tools: []
  without takes patterns:
    ask: {profile: guest chat, without: ["*e"]}
    tools: [fetch]

  # Beside a profile
  a run may lower the access level:
    ask: {profile: editor chat, access_level: author}
    hides: {logs: [access_level]}
  it cannot raise it:
    ask: {profile: guest chat, access_level: admin}
    hides: {logs: [access_level]}
  its required tools join the profile's:
    ask: {profile: editor chat, required_tools: [push], without: [read]}
    missing: [push, read]
  it gets only the runtime tools that the profile names:
    ask: {profile: browser, runtime_tools: [{name: pick}, {name: sneak}]}
    tools: [done, pick, read]
    hides: {sneak: [not_opted_in, allow_only]}
  with a context these go inside it:
    ask: {context: {}, access_level: admin}
    error: "access_level: goes beside a profile"

  # Runtime tools
  a runtime tool has the run's modes:
    ask: {context: {modes: [sandbox], runtime_tools: [{name: pick}], allow_only: [pick]}}
    tools: [pick]
    check: [pick, direct, []]
  a pattern does not opt it in:
    ask: {context: {runtime_tools: [{name: pick}], allow_only: ["*"]}}
    hides: {pick: [not_opted_in]}
  it has no category:
    ask: {context: {runtime_tools: [{name: pick}], allow_only: [pick], categories: [files]}}
    hides: {pick: [category]}
  it cannot take a stored name, even a hidden tool's:
    ask: {context: {runtime_tools: [{name: Read_Raw}], allow_only: [read_raw]}}
    tools: [done]
    warns: {runtime_tool_dropped: "'Read_Raw'"}
  it cannot be given twice:
    ask: {context: {runtime_tools: [{name: pick}, {name: PICK}]}}
    error: is given twice

  # check
  a hidden tool is forbidden, with every reason:
    ask: {context: {deny: [push]}}
    check: [push, forbidden, [denied, not_opted_in, autonomous_write]]
  check minds letter case:
    ask: {context: {}}
    check: [READ, forbidden, [unknown_tool]]
  check takes no pattern:
    ask: {context: {}}
    check: ["*", forbidden, [unknown_tool]]
  check takes no former name:
    ask: {context: {}}
    check: [open_file, forbidden, [unknown_tool]]

  # Warnings
  an empty allow list is no list:
    ask: {context: {allow_only: []}}
    tools: [done, logs, read]
    warns: {empty_allow_only: allow_only_explicit}
  an access level means nothing without a person:
    ask: {context: {access_level: public}}
    shows: {logs: direct}
    warns: {access_level_ignored: not interactive}
  a misspelt ability gets the nearest ability:
    ask: {context: {deny: [git/psuh]}}
    warns: {unmatched_entry: "did you mean 'git/push'?"}
  a misspelt category gets the nearest category:
    ask: {context: {categories: [file]}}
    tools: [done]
    warns: {unknown_category: "did you mean 'files'?"}
  an ability without a projection is told apart from a typo:
    ask: {context: {allow_only: [send_mail]}}
    warns: {not_projected: "'mail/send-mail' has no projection"}
  the agent's lists are checked too:
    ask: {context: {agent: sloppy}}
    warns: {unmatched_entry: of agent 'sloppy', unknown_category: action_policy.categories}
  and the host's:
    ask: {context: {host_tool_policy: {tools: {raed: {execution_location: runner}}}}}
    warns: {unmatched_entry: context.host_tool_policy.tools}
