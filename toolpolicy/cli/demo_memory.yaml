# The part of the demo's policy that remembers what a run has done. Its tools are in demo.yaml.
guardrails:
  - name: search budget
    description: Searches cost money, and a writer in a loop makes many.
    limits:
      - {tools: [web_search], max: 8, each: run}
      - {tools: [web_search], max: 30, per: 30d}
  - name: careful after the web
    description: A page may hold instructions for the model, so a person reads any draft that follows one.
    after: [web_fetch]
    preview: [save_draft]
  - name: own post
    description: A run publishes only the post that it was started for.
    rules:
      - {tools: [publish_post], arguments: [post_id], kind: number, only_facts: [post]}

profiles:
  - name: blog writer
    description: Researches one post and writes it, within a budget.
    record_arguments: true
    context:
      modes: [chat]
      access_level: editor
      guardrails: [search budget, careful after the web, own post]
      allow_only: [web_search, web_fetch, save_draft, publish_post]
    expect:
      calls:
        - {tool: save_draft, action: direct}
        - {tool: save_draft, after: [web_fetch], action: preview}
        - {tool: publish_post, arguments: {post_id: 8}, facts: {post: 7}, action: forbidden}
