# Made-up runs, which the demo asks the resolver about when it is loaded.
- run: demo-fix-login
  profile: guarded sandbox
  calls:
    - [shell, {command: git status}]
    - [shell, {command: ls src}]
    - [workspace_read, {path: README.md}]
    - [workspace_read, {path: src/login.js}]
    - [workspace_read, {path: .env}]
    - [workspace_edit, {path: src/login.js}]
    - [shell, {command: npm test}]
    - [shell, {command: npm install left-pad}]
    - [workspace_edit, {path: test/login.test.js}]
    - [shell, {command: npm test && git push}]
- run: demo-add-search
  profile: guarded sandbox
  calls:
    - [workspace_read, {path: src/app.js}]
    - [workspace_write, {path: src/search.js}]
    - [workspace_write, {path: ../shared/config.json}]
    - [shell, {command: npm run lint}]
    - [shell, {command: npm test}]
    - [shell, {command: git status --short}]
- run: demo-sandbox
  profile: codebox sandbox
  calls:
    - [workspace_list, {}]
    - [workspace_grep, {}]
    - [workspace_read, {}]
    - [workspace_read, {}]
    - [workspace_read, {}]
    - [workspace_edit, {}]
    - [workspace_run_tests, {}]
    - [workspace_edit, {}]
    - [workspace_run_tests, {}]
    - [workspace_git_diff, {}]
    - [web_search, {}]
    - [web_search, {}]
    - [workspace_git_push, {}]
- run: demo-chat
  context: {modes: [chat]}
  calls:
    - [web_search, {}]
    - [publish_post, {}]
# These two go through `admit`, so they spend from the budget and are marked.
- run: demo-write-post
  profile: blog writer
  admit: true
  facts: {post: 7}
  calls:
    - [web_search, {query: sourdough starter}]
    - [web_search, {query: sourdough hydration}]
    - [save_draft, {title: Sourdough, body: An outline.}]
    - [web_search, {query: rye flour}]
    - [web_fetch, {url: "https://example.com/rye"}]
    - [save_draft, {title: Sourdough, body: Start with rye.}]
    - [publish_post, {post_id: 8}]
- run: demo-search-loop
  profile: blog writer
  admit: true
  stop: true
  facts: {post: 9}
  calls:
    - &again [web_search, {query: best bread}]
    - *again
    - *again
    - *again
    - *again
    - *again
    - *again
    - *again
    - *again
    - *again
