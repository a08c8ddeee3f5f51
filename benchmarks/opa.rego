package tools

# A narrow run looks up only the tools that it names.
names := [name |
	some name in input.allow_only
	data.modes_of[name][input.mode]
] if input.allow_only

# A broad run joins lists that are indexed by mode and category, with the opt-in tools already left out.
else := array.flatten([listed |
	some category, listed in data.index[input.mode]
	not category in input.denied_categories
])

# A stored profile's tool, with the path rule.
default allowed := false

allowed if {
	data.profiles[input.profile][input.tool]
	startswith(input.arguments.path, "/repo/")
	every segment in split(lower(input.arguments.path), "/") {
		not segment in {".env", ".git", ".."}
	}
}
