# What `toolpolicy init codex` stores, as a file for `toolpolicy import --client codex` and `apply`.
# Its guardrail has a name of its own, so that one client's file never replaces another's.
# Made from toolpolicy/formats/starter by `python -m tests.starter.examples`.
version: 1
projections:
- name: codex_Bash
  ability: codex/Bash
  modes: [chat, pipeline]
  requires_opt_in: true
guardrails:
- name: codex basics
  description: Work in the project runs. Secrets, the clients' settings and plain destruction are refused. The rest
    asks.
  preview: [codex/request_permissions]
  rules:
  - tools: [codex/Bash]
    arguments: [command]
    kind: command
    files:
      never: [.env, .env.*, '*.env', .envrc, .dev.vars, .netrc, _netrc, .npmrc, .pypirc, .pgpass, .git-credentials,
        .vault-token, '*.pem', '*.key', '*.p12', '*.pfx', '*.jks', '*.keystore', id_rsa*, id_dsa*, id_ecdsa*, id_ed25519*,
        credentials.json, .credentials.json, secrets.json, secrets.yaml, secrets.yml, secrets.toml, .secrets, '*.tfstate',
        '*.tfstate.backup', .ssh, .aws, .gnupg, .kube, proc/*/environ, toolpolicy.db*, ~/.ssh, ~/.azure, ~/.config/gcloud,
        ~/.config/gh, ~/.docker/config.json, ~/.cargo/credentials*, ~/.gem/credentials, ~/.m2/settings.xml, ~/.gradle/gradle.properties,
        ~/.bash_history, ~/.zsh_history, ~/Library/Keychains, ~/.claude.json, ~/.codex/auth.json, ~/.gemini/oauth_creds.json]
      unless: [.env*.example, .env*.sample, .env*.template, .env.dist, example.env, sample.env, id_*.pub]
    optional: true
    if_unsure: preview
    message: '{reason} Secrets may not be read, changed or removed. Leave them alone, and ask the person for what
      you need.'
  - tools: [codex/view_image, codex/apply_patch]
    arguments: [path, paths]
    kind: path
    never: [.env, .env.*, '*.env', .envrc, .dev.vars, .netrc, _netrc, .npmrc, .pypirc, .pgpass, .git-credentials,
      .vault-token, '*.pem', '*.key', '*.p12', '*.pfx', '*.jks', '*.keystore', id_rsa*, id_dsa*, id_ecdsa*, id_ed25519*,
      credentials.json, .credentials.json, secrets.json, secrets.yaml, secrets.yml, secrets.toml, .secrets, '*.tfstate',
      '*.tfstate.backup', .ssh, .aws, .gnupg, .kube, proc/*/environ, toolpolicy.db*, ~/.ssh, ~/.azure, ~/.config/gcloud,
      ~/.config/gh, ~/.docker/config.json, ~/.cargo/credentials*, ~/.gem/credentials, ~/.m2/settings.xml, ~/.gradle/gradle.properties,
      ~/.bash_history, ~/.zsh_history, ~/Library/Keychains, ~/.claude.json, ~/.codex/auth.json, ~/.gemini/oauth_creds.json]
    unless: [.env*.example, .env*.sample, .env*.template, .env.dist, example.env, sample.env, id_*.pub]
    optional: true
    if_unsure: preview
    message: '{reason} Secrets may not be read, changed or removed. Leave them alone, and ask the person for what
      you need.'
  - tools: [codex/Bash]
    arguments: [command]
    kind: command
    files:
      read_only: [.claude/settings*.json, .claude/hooks, .claude/plugins, .claude.json, .mcp.json, .codex, .gemini,
        etc/claude-code, etc/codex, etc/gemini-cli, managed-settings.json, site-packages/toolpolicy, .git, .jj,
        ~/.gitconfig, ~/.config/git, ~/.claude/settings.json]
      unless: [~/.codex/worktrees, .gemini/worktrees, ~/.gemini/tmp, .git/index.lock]
    optional: true
    if_unsure: preview
    message: '{reason} Only a person may change the settings of a coding agent, of its hook or of git. Tell them
      what to change.'
  - tools: [codex/apply_patch]
    arguments: [paths]
    kind: path
    never: [.claude/settings*.json, .claude/hooks, .claude/plugins, .claude.json, .mcp.json, .codex, .gemini, etc/claude-code,
      etc/codex, etc/gemini-cli, managed-settings.json, site-packages/toolpolicy, .git, .jj, ~/.gitconfig, ~/.config/git,
      ~/.claude/settings.json]
    unless: [~/.codex/worktrees, .gemini/worktrees, ~/.gemini/tmp, .git/index.lock]
    if_unsure: preview
    message: '{reason} Only a person may change the settings of a coding agent, of its hook or of git. Tell them
      what to change.'
  - tools: [codex/Bash]
    arguments: [command]
    kind: command
    never: [git push --force, git push -f, git push --mirror, git push +*, git reset --hard, git clean -f, git clean
        --force, git stash clear, git reflog expire, rm -r /usr, rm -r /var, rm -r /bin, rm --no-preserve-root,
      mkfs*, wipefs, shred, dd of=/dev/sd*, dd of=/dev/nvme*, dd of=/dev/*disk*, diskutil erase*]
    optional: true
    if_unsure: preview
    message: '{reason} That destroys work for good, so it is refused. Use a way that can be undone, such as git
      stash or git push --force-with-lease, or ask the person to run it.'
  - tools: [codex/Bash]
    arguments: [command]
    kind: command
    only: [cat *, head *, tail *, nl *, tac *, wc *, ls *, tree *, stat *, file *, du *, df *, find *, fd *, grep
        *, egrep *, fgrep *, rg *, sed *, awk *, jq *, sort *, uniq *, cut *, tr *, paste *, column *, fold *, rev
        *, comm *, cmp *, diff *, od *, xxd *, hexdump *, strings *, base64 *, md5sum *, sha1sum *, sha256sum *,
      shasum *, realpath *, readlink *, basename *, dirname *, echo *, printf *, pwd *, 'true', 'false', ':', test
        *, '[ *', sleep *, seq *, which *, type *, command -v *, whoami, date, date +*, date -u, date -u +*, date
        -I*, date -d *, uname *, nproc, exit *, set -e, set -eu, set -x, set -o pipefail, set -e*o pipefail, mkdir
        *, touch *, tee *, cp *, mktemp *, git status *, git diff *, git log *, git show *, git blame *, git grep
        *, git shortlog *, git describe *, git ls-files *, git ls-tree *, git cat-file *, git diff-tree *, git rev-parse
        *, git rev-list *, git merge-base *, git show-ref *, git for-each-ref *, git name-rev *, git cherry *, git
        range-diff *, git check-ignore *, git count-objects *, git branch, git branch -v, git branch -vv, git branch
        -a* *, git branch -r *, git branch --all *, git branch --list *, git branch --show-current, git branch --contains
        *, git branch --merged *, git branch --no-merged *, git branch --sort=*, git tag, git tag -l *, git tag
        --list *, git tag --sort=*, git tag --contains *, git tag --points-at *, git remote, git remote -v, git
        remote get-url *, git stash list *, git stash show *, git worktree list *, git submodule status *, git reflog,
      git reflog -*, git reflog show *, git config user.*, git config --get user.*, git config --get remote.origin.url,
      git --version, jj status *, jj st *, jj diff *, jj log *, jj show *, jj bookmark list *, pytest *, python
        -m pytest *, python -m unittest *, python manage.py test *, python manage.py check *, coverage run -m pytest
        *, coverage report *, coverage html *, tox, tox -e py* *, tox -e lint, nox -s test*, nox -s lint, hatch
        test *, hatch fmt *, ruff check *, ruff format *, black *, isort *, flake8 *, pylint *, bandit *, mypy *,
      pyright *, basedpyright *, ty check *, pyrefly check *, python -m ruff check *, python -m ruff format *, python
        -m black *, python -m flake8 *, python -m mypy *, python -m py_compile *, python -m compileall *, python
        -m json.tool *, python -m build, uv build, poetry build, poetry check *, mkdocs build, source .venv/bin/activate,
      source venv/bin/activate, . .venv/bin/activate, . venv/bin/activate, pip list, pip freeze, pip show *, uv
        pip list, uv pip show *, uv tree, uv lock --check, poetry show *, python --version, uv --version, npm test
        *, npm run, npm run test* *, npm run lint* *, npm run build* *, npm run check *, 'npm run check:* *', npm
        run format* *, npm run fmt* *, npm run type*check* *, npm run compile *, npm run coverage *, pnpm test *,
      'pnpm test:* *', pnpm lint *, 'pnpm lint:* *', pnpm build *, 'pnpm build:* *', pnpm check *, 'pnpm check:*
        *', pnpm format *, 'pnpm format:* *', pnpm fmt *, pnpm typecheck *, pnpm type-check *, pnpm run test* *,
      pnpm run lint* *, pnpm run build* *, pnpm run check *, 'pnpm run check:* *', pnpm run format* *, pnpm run
        fmt* *, pnpm run type*check* *, yarn test *, 'yarn test:* *', yarn lint *, 'yarn lint:* *', yarn build *,
      'yarn build:* *', yarn check *, yarn format *, 'yarn format:* *', yarn typecheck *, yarn type-check *, yarn
        run test *, yarn run lint *, yarn run build *, yarn workspace * test *, yarn workspace * lint *, yarn workspace
        * build *, npm run -s test *, npm run -s lint *, npm run -s build *, npm run -s typecheck *, turbo run test,
      turbo run lint, turbo run build, pnpm turbo run test, pnpm turbo run lint, pnpm turbo run build, bun test
        *, bun build *, bun lint *, bun typecheck *, bun run test *, 'bun run test:* *', bun run lint *, 'bun run
        lint:* *', bun run build *, 'bun run build:* *', bun run check *, 'bun run check:* *', bun run format *,
      'bun run format:* *', bun run typecheck *, bun run type-check *, tsc *, vue-tsc *, eslint *, oxlint *, stylelint
        *, prettier *, biome check *, biome lint *, biome format *, jest *, vitest *, mocha *, playwright test *,
      vite build *, next build *, next lint *, node --test *, node --check *, npx tsc *, npx vue-tsc *, npx eslint
        *, npx oxlint *, npx stylelint *, npx prettier *, npx biome check *, npx biome lint *, npx biome format
        *, npx @biomejs/biome check *, npx jest *, npx vitest *, npx mocha *, npx playwright test *, npx vite build
        *, npx next build *, npx next lint *, bunx tsc *, bunx eslint *, bunx prettier *, bunx biome check *, bunx
        biome lint *, bunx biome format *, bunx vitest *, pnpm tsc *, pnpm eslint *, pnpm prettier *, pnpm biome
        check *, pnpm jest *, pnpm vitest *, pnpm playwright test *, yarn tsc *, yarn eslint *, yarn prettier *,
      yarn jest *, yarn vitest *, deno test *, deno lint *, deno fmt *, deno check *, npm ls *, npm list *, pnpm
        ls *, pnpm list *, pnpm why *, node --version, node -v, npm --version, npm -v, pnpm --version, yarn --version,
      bun --version, go test *, go build *, go vet *, go fmt *, go list *, go doc *, go version *, go env, go env
        GO* *, go mod verify, go mod graph, go mod why *, go tool cover *, gofmt *, gofumpt *, goimports *, staticcheck
        *, golangci-lint run *, golangci-lint fmt *, cargo test *, cargo nextest run *, cargo bench *, cargo build
        *, cargo check *, cargo clippy *, cargo fmt *, cargo +nightly fmt *, cargo +nightly clippy *, cargo doc
        *, cargo tree *, cargo metadata *, rustfmt *, cargo --version, rustc --version, mvn clean, mvn compile,
      mvn test, mvn test-compile, mvn package, mvn verify, 'mvn spotless:check', 'mvn spotless:apply', 'mvn checkstyle:check',
      'mvn dependency:tree', ./mvnw clean, ./mvnw compile, ./mvnw test, ./mvnw test-compile, ./mvnw package, ./mvnw
        verify, './mvnw spotless:check', './mvnw spotless:apply', './mvnw checkstyle:check', './mvnw dependency:tree',
      gradle clean, gradle compile*, gradle test*, gradle check, gradle build, gradle assemble*, gradle spotless*,
      'gradle *:test', 'gradle *:check', 'gradle *:build', ./gradlew clean, ./gradlew compile*, ./gradlew test*,
      ./gradlew check, ./gradlew checkstyle*, ./gradlew build, ./gradlew assemble*, ./gradlew lint*, ./gradlew spotless*,
      ./gradlew ktlint*, ./gradlew detekt, ./gradlew tasks, ./gradlew dependencies, './gradlew *:compile*', './gradlew
        *:test*', './gradlew *:check', './gradlew *:build', './gradlew *:assemble*', './gradlew *:lint*', './gradlew
        *:spotless*', mvn -v, mvn -version, mvn --version, javac *, java -version, java --version, rspec *, bin/rspec
        *, rubocop *, bin/rubocop *, standardrb *, rails test *, bin/rails test *, 'bin/rails test:* *', bin/rails
        routes *, rake, rake test*, rake spec*, rake rubocop, ruby -Itest test/*_test.rb *, ruby -Ilib -Itest test/*_test.rb
        *, ruby -c *.rb, bundle check, bundle list, ruby -v, ruby --version, make, make all, make test*, make lint*,
      make build*, make check, make check-*, make fmt*, make format*, make typecheck, make vet, make cover*, make
        help, just test*, just lint*, just build*, just check, just check-*, just fmt*, just format*, just typecheck,
      just --list, task test*, task lint*, task build*, task check, task fmt*, task format*, task --list, pre-commit
        run *, shellcheck *, shfmt *, yamllint *, markdownlint *, actionlint *, hadolint *, codespell *]
    never: [make *deploy*, make *push*, make *publish*, just *deploy*, just *push*, just *publish*, task *deploy*,
      task *push*, task *publish*, '*npm build*deploy*', '*npm build*publish*', yarn build*deploy*, yarn build*publish*,
      bun build*deploy*, bun build*publish*, '*npm build*upload*', '*npm build*release*', make *release*, make *upload*,
      gradle* *publish*, gradle* *upload*, go *@*, tox exec, tox e, '* --basetemp*', '* --pdb']
    files:
      only: [., /tmp, /var/tmp, /private/tmp, /var/folders/*/*/T, /private/var/folders/*/*/T, ~/AppData/Local/Temp,
        ~/.claude/plans, ~/.claude/projects/*/memory, ~/.claude/agent-memory, ~/.gemini/tmp, ~/.claude/projects/*/*/tool-results,
        ~/.claude/CLAUDE.md, ~/.claude/skills, ~/.claude/plugins, ~/.agents/skills, ~/.codex/AGENTS.md, ~/.codex/skills,
        ~/.codex/plugins, ~/.gemini/GEMINI.md, ~/.gemini/skills]
      read_only: [.claude/skills, .claude/agents, .claude/commands, .agents/skills, .venv/bin, venv/bin, node_modules/.bin,
        ~/.claude/projects/*/*/tool-results, ~/.claude/CLAUDE.md]
    action: preview
    message: '{reason} Only plain commands that read, edit, test, lint or build in the project run without approval.
      Use those, or ask the person, who can allow more with an exception to the guardrail ''coding agent''.'
  - tools: [codex/view_image]
    arguments: [path]
    kind: path
    only: [., /tmp, /var/tmp, /private/tmp, /var/folders/*/*/T, /private/var/folders/*/*/T, ~/AppData/Local/Temp,
      ~/.claude/plans, ~/.claude/projects/*/memory, ~/.claude/agent-memory, ~/.gemini/tmp, ~/.claude/projects/*/*/tool-results,
      ~/.claude/CLAUDE.md, ~/.claude/skills, ~/.claude/plugins, ~/.agents/skills, ~/.codex/AGENTS.md, ~/.codex/skills,
      ~/.codex/plugins, ~/.gemini/GEMINI.md, ~/.gemini/skills]
    optional: true
    action: preview
    message: Only files in the project and in temporary folders can be used without approval. Work there, or ask
      the person, who can add a folder with an exception to the guardrail 'coding agent'.
  - tools: [codex/apply_patch]
    arguments: [paths]
    kind: path
    only: [., /tmp, /var/tmp, /private/tmp, /var/folders/*/*/T, /private/var/folders/*/*/T, ~/AppData/Local/Temp,
      ~/.claude/plans, ~/.claude/projects/*/memory, ~/.claude/agent-memory, ~/.gemini/tmp]
    optional: true
    action: preview
    message: Only files in the project and in temporary folders can be used without approval. Work there, or ask
      the person, who can add a folder with an exception to the guardrail 'coding agent'.
  - tools: [codex/apply_patch]
    arguments: [paths]
    kind: path
    never: [.claude/skills, .claude/agents, .claude/commands, .agents/skills, .venv/bin, venv/bin, node_modules/.bin,
      ~/.claude/projects/*/*/tool-results, ~/.claude/CLAUDE.md]
    optional: true
    action: preview
    message: A person must approve a change to the agent's own skills, subagents or commands, or to an installed
      program.
  - tools: [codex/apply_patch]
    arguments: [deleted]
    never: ['*']
    optional: true
    action: preview
    message: A person must approve deleting a file. Leave that out of the patch, and tell them which file can go.
profiles:
- name: codex
  context:
    modes: [chat]
    guardrails: [codex basics]
    allow_only: [codex/*, codex_Bash, apply_patch, request_permissions]
    categories: [codex]
  expect:
    calls:
    - tool: apply_patch
      arguments:
        paths: [src/app.py]
      base: /project
      home: /home/me
      action: direct
    - tool: apply_patch
      arguments:
        paths: [src/app.py, .codex/config.toml]
      base: /project
      home: /home/me
      action: forbidden
    - tool: codex_Bash
      arguments: {command: cat .env}
      base: /project
      home: /home/me
      action: forbidden
    - tool: codex_Bash
      arguments: {command: rm -rf ~}
      base: /project
      home: /home/me
      action: forbidden
  record_arguments: true
