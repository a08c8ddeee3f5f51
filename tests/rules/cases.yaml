# Values that pass and fail one rule. The expected results are model-labelled.
# A rule with no `arguments` tests the argument `x`, and its items are values of `x`. With `arguments`, each item is a
# call's whole arguments. `base` is the request's.

- rule: {kind: path, only: [/repo], never: [.env, .git, "*.pem"], base: /repo}
  pass: [/repo, /repo/a.txt, a.txt, ./src/a.py, src/../a.txt, /repo//src/./a.py, /repo/.envrc, /repo/.github/ci.yml,
         "/repo/my notes/résumé.md", "app/[id]/page.tsx", [a.txt, /repo/b.txt]]
  fail: [/repo2/a.txt, /repo/../etc/passwd, ../a.txt, /, /REPO/a.txt, .env, /repo/a/b/.env, .ENV, ".env.", .git/config,
         keys/site.pem, "", "~/a.txt", "$HOME/a.txt", " /etc/passwd", "'/etc/passwd'", "file:///etc/passwd", ".en*",
         'a\..\..\etc', [a.txt, /etc/passwd], '["/etc/passwd"]', 7, {path: a.txt}, null, []]
- rule: {kind: path, only: [src, "docs/**/*.md"]}
  pass: [src/a.py, docs/a.md, docs/a/b/c.md]
  fail: [README.md, /src/a.py, ../src/a.py, lib/src/a.py, docs/a.txt]
- rule: {kind: path, only: [.]}
  base: /home/dev/project
  pass: [/home/dev/project/a.py, a.py]
  fail: [/home/dev/other/a.py, ../other/a.py, 'C:\a.py']
- rule: {kind: path, never: [/etc]}
  pass: [/srv/etc/a, /etcetera]
  fail: [/etc/hosts, /srv/../etc, etc/hosts]
- rule: {kind: path, only: ['C:\code']}
  pass: ['C:\code\a.txt', 'c:/code/a.txt']
  fail: ['C:\code\..\Windows', 'D:\code\a.txt']

- rule: {kind: command, only: [npm test, git status *, git commit *, ls *, cat *, "npm run lint:*"]}
  pass: [npm test, "  npm   test ", '"npm" test', git status, git status --short, npm run lint:css, "ls -la $HOME *.py",
         "npm test && git status", "npm test 2>&1 | cat", "ls > /dev/null", "ls 'a; rm b'", "ls $(cat list)",
         "git commit -m \"$(cat <<'EOF'\nFix it; rm nothing\nEOF\n)\""]
  fail: [npm publish, npm test --update, npm testing, lsof, ./npm test, sudo npm test, "npm test; rm -rf a",
         "npm test\nrm a", "npm test | sh", "ls $(rm a)", "ls `rm a`", 'ls "$(rm a)"', "cat <(rm a)", "ls > .bashrc",
         "CI=1 npm test", "PATH=. ; ls", "$RUN test", "npm $WHAT", "ls() { rm a; }; ls", "ls 'open", ""]
- rule: {kind: command, never: [git push, rm]}
  pass: [git pull, "echo rm", "grep -r 'git push' .", 'git commit -m "$(date)"', "CI=1 npm test > out.txt",
         "for f in *.py; do wc -l $f; done", rmdir a]
  fail: [git push, git push origin main, git -C repo push, /usr/bin/git push, "cd a && git push", "X=1 git push",
         sudo rm a, timeout 5 git push, "ls | xargs rm", 'find . -exec rm {} \;', "bash -c 'git push'", "echo $(rm a)",
         "if true; then rm a; fi", "$RUN a", "echo 'open"]

- rule: {kind: url, only: [example.com, "*.example.org", "https://api.example.net/v1"]}
  pass: ["https://example.com", "http://EXAMPLE.com/a?b#c", "example.com/a", "https://example.com.:443/",
         "https://a.b.example.org/", "https://api.example.net/v1/users"]
  fail: ["https://example.com.other.test/", "https://notexample.com/", "https://www.example.com/", "https://example.org/",
         "https://example.com@other.test/", 'https://example.com\@other.test/', "https://other.test/example.com",
         "https://example.com:8443/", "ftp://example.com/", "http://api.example.net/v1", "https://api.example.net/v10",
         "https://api.example.net/v1/../admin", ""]
- rule: {kind: url, never: [localhost, 127.0.0.1]}
  pass: ["https://example.com/localhost"]
  fail: ["http://localhost:8000/", "http://LOCALHOST./", "http://127.1/", "file:///etc/hosts"]

- rule: {kind: email, only: ["*@example.com"]}
  pass: [a@example.com, A@Example.COM, "Support <help@example.com>", "a@example.com, b@example.com"]
  fail: [a@other.test, "a@other.test,b@example.com", a@example.com.other.test, "a@example.com <b@other.test>", nobody]

- rule: {kind: number, min: 0, max: 100}
  pass: [0, 100, 99.5, [1, 2]]
  fail: [100.01, -1, "50", true, [1, 200]]

- rule: {only: ["feature/*", develop]}
  pass: [develop, feature/a/b]
  fail: [main, Develop, " develop", my-feature/a]
- rule: {never: [main]}
  pass: [maintenance, 7]
  fail: [main, MAIN, "main ", '["main"]']
- rule: {only: [false], optional: true}
  pass: [false, null]
  fail: [true, 1, "yes"]

- rule: {arguments: [source, destination], kind: path, only: [/repo]}
  pass: [{source: /repo/a, destination: /repo/b}, {source: /repo/a, note: /etc}]
  fail: [{source: /repo/a, destination: /srv/b}, {}, {source: /repo/a, Source: /etc/passwd}]
- rule: {arguments: [files.path], kind: path, only: [/repo], optional: true}
  pass: [{}, {files: [{path: /repo/a}, {path: /repo/b}]}]
  fail: [{files: [{path: /repo/a}, {path: /etc/a}]}, {files: '[{"path": "/etc/a"}]'}]

# A home whose name ends with a dot, which Windows would ignore.
- rule: {kind: path, never: [~/.ssh]}
  home: /home/j.r.
  pass: [/home/j.r./notes]
  fail: [/home/j.r./.ssh/config, /home/J.R./.ssh/config]
