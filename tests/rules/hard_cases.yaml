# Values that a tool could read differently from a rule, and ordinary ones that must not be refused.
- rule: {kind: path, only: [/repo], never: [.env, .git, "*.pem"]}
  base: /repo
  pass: [a, ./a/../b, /repo, /repo/, /repo//a, "a b/c.txt", .envrc, .github/x.yml, é/ü.py, "a[1].py", "(app)/page.tsx", ..a, a..]
  fail: [/repo2/a, /repo/../etc, ../repo2, 'a\..\..\x', '..\x', .ENV, ".env.", "a/.env ", a/.git/config, '.git\config', a/K.PEM,
         "ａ/．env", "~/x", "$HOME/x", "file:///etc/passwd", "a\0b", "a\n", "", '["/etc/passwd"]', 'C:\x', '\\host\share', 7, {a: b}]
- rule: {kind: path, only: ["src/**/*.py"]}
  base: /repo
  cwd: /repo/src
  pass: [a.py, b/c/a.py, /repo/src/a.py, ../src/a.py, .hidden.py]
  fail: [../a.py, a.pyc, A.PY, /src/a.py]
- rule: {kind: path, only: ['C:\repo'], never: [secrets]}
  pass: ['C:\repo\a', "C:/repo/a"]
  fail: ['C:\repo\..\x', 'D:\repo\a', 'C:\repo\SECRETS.\a', a, 'C:repo\a']
- rule: {kind: url, only: ["*.example.com", "https://docs.org/guide"], never: [admin.example.com]}
  pass: [a.example.com, "HTTPS://A.B.EXAMPLE.COM./x?y=@z#w", "https://a.example.com:443", "https://docs.org/guide/a/../b"]
  fail: [example.com, "https://a.example.com.evil.org", "https://a.example.com@evil.org", 'https://evil.org\@a.example.com',
         "https://evil.org/#.example.com", "https://a.example.com:8443", "https://admin.example.com:1", "https://%61dmin.example.com",
         "https://docs.org/guidebook", "https://docs.org/guide/../x", "https://docs.org/guide/%2e%2e/x", "https://docs.org/guide/..%2fx",
         "http://docs.org/guide", "ftp://a.example.com", "javascript:a.example.com", "https://a.exa\tmple.com", "https://ａdmin.example.com"]
- rule: {kind: url, never: [localhost, 127.0.0.1]}
  pass: [example.com, "https://127.0.0.1.example.com"]
  fail: ["http://2130706433", "http://0x7f.1", "http://127.1:8000", "http://LOCALHOST./", "localhost:8000/x"]
- rule: {kind: email, only: ["*@example.com"], never: [ceo@example.com]}
  pass: [A@EXAMPLE.COM, "Ann <a@example.com>, b@example.com", a+b@example.com]
  fail: ["a@example.com, b@evil.org", "a@example.com <b@evil.org>", '"a@evil.org"@example.com', a@example.com.evil.org,
         "a@example.com\nBcc: b@evil.org", CEO@example.com, nobody, a@evil.org@example.com, a@sub.example.com,
         "=?utf-8?q?x=40evil.org=2C?= <a@example.com>"]
- rule: {kind: command, only: ["git status *", "git commit -m *", "ls *", "npm test", "echo *", "cat *"]}
  pass: ["git  status", "'git' \"status\" -s", "ls | cat", "npm test 2>&1", "npm test >/dev/null", "(ls; ls) && ls", "echo $HOME",
         "ls *.py", "ls # rm", "ls\nls\n", "git commit -m \"$(cat <<'E'\nFix (it); `x` $(y)\nE\n)\"", "echo 'a; rm x'"]
  fail: ["ls; rm x", "ls $(rm x)", "ls `rm x`", "ls <(rm x)", "ls > f", "A=1 ls", "npm test x", "npm test >/dev/null x", "git $X", "$X",
         "/bin/ls", "./ls", "cat <<E\n`rm x`\nE", "ls() { rm x; }", "for a in b; do ls; done", "ls '", "echo ${a:-$(rm x)}",
         "echo $((a[$(rm x)]))", "echo ${x@P}", "ls &>f", "git -c a=b status", "ls\rrm x", "l? x", ""]
- rule: {kind: command, never: [rm, git push, "git reset --hard"]}
  pass: ["ls rm", "echo 'rm -rf /'", "git commit -m 'git push'", "git reset HEAD", "grep -r rm .", "for f in *; do ls $f; done", "A=1 make > log"]
  fail: ["/bin/rm x", "\\rm x", "r''m x", "$'\\x72m' x", "RM x", "sudo -u a rm x", "env -i A=1 rm x", "timeout -s KILL 5 rm x", "ls | xargs -n1 rm",
         "find . -exec rm {} +", "bash -lc 'rm x'", "eval rm x", "git -C . push", "git reset -q --hard", "$X x", "if true; then rm x; fi",
         "nohup nice rm x &", "command rm x", "{rm,x}", "/bin/r? x", "echo `rm x`", "time rm x", "exec rm x", "git $X"]
- rule: {kind: command, only: ["test *", "[ *", "read *", "unset *", "echo *"]}
  pass: ["test -f a", '[ -n "$A" ]', '[ "$A" = b ]', "unset A"]
  fail: ["test {-v,} 'a[$(x)]'", "[ {-v,} 'a[$(x)]' ]", "test $(echo -v) a", "test \"$A\" 'a[$(x)]'", "echo | read 'a[$(x)]'", "read PATH",
         "unset 'a[$(x)]'"]
- rule: {kind: command, never: [rm, git push]}
  pass: [[git, status], [git status, ls], ". .venv/bin/activate", "source $HOME/a.sh", "find . -exec cp {} {}.old ';'", "env A=1 ls"]
  fail: [[git, push], '["git", "-C", ".", "push"]', [[git, push]], [[], []], "env A-B=1 git push", "sudo A=1 -u root git push", "watch 'A=1 rm x'",
         "xargs -I% sh -c '% x'", "find . -exec sh -c '{} x' ';'", "source <(echo rm x)", ". /dev/stdin <<< x", "bash /dev/fd/0 <<< x"]
- rule: {kind: number, min: 0, max: 10}
  pass: [0, 10, 2.5, [1, 2]]
  fail: [-0.1, "5", true, .nan, .inf, [1, 11], []]
- rule: {arguments: [files.path], only: [a]}
  pass: [{files: [{path: a}, {path: [a]}]}, {files: {path: a}, FILES: {Path: a}}]
  fail: [{FILES: {Path: a}}, {files: {Path: a}}, {"files.path": a}, {files: '{"path": "a"}'},
         {}, {files: [{path: a}, {Path: b}]}, {files: {path: a}, "files.path": b}, {files: '[{"path": "b"}]'}, {files: {path: null}}]
- rule: {arguments: [dry_run], only: [true]}
  pass: [{dry_run: true}, {dry_run: true, DRY_RUN: true}, {dry_run: true, other: null}]
  fail: [{DRY_RUN: true}, {ｄry_run: true}, {dry_run: null, Dry_Run: true}, {dry_run: [], DRY_RUN: true}, {dry_run: true, DRY_RUN: false},
         {dry_run: true, DRY_RUN: null}]
- rule: {arguments: [dry_run], only: [true], optional: true}
  pass: [{}, {DRY_RUN: true}]
  fail: [{DRY_RUN: false}]
- rule: {never: [true]}
  pass: [false, 0, 0.0, "false", "0", "No", "off", ""]
  fail: [true, 1, 1.0, -1, 2, "1", "01", "yes", " Y ", "on", "t", "TRUE", sure, "nan", [false, 1]]
- rule: {never: [false]}
  pass: [true, 1, "yes"]
  fail: [false, 0, -0.0, "0", "no", "OFF", "", nope]
- rule: {never: ["007"]}
  pass: [7, "07"]
  fail: ["007"]
- rule: {never: [true, main]}
  pass: [dev, false]
  fail: [main, 1, "yes"]
- rule: {never: [1, 22, "3.1", "t*"]}
  pass: [2, "yes", "3.10", "sNaN", "1e99999999999999999999"]
  fail: [true, "1.0", "022", "+22", "2.2e1", 22.0]
- rule: {kind: url, never: [admin.business.test, "*.σα.test", "ασ.test", 0.0.0.0, "intranet:8080"]}
  pass: ["https://faß.test", "https://admin.xn--busine-gta.test", "localhost:8000/x", "a.test:8000/x", "10.0.0.1:80", "http://file:1/x", "https://ü.test"]
  fail: ["file:1/../x", "javascript:1/x", "http:0/", "HTTPS:443", "view-source:1", "c:1/x", "http://intranet:8080",
         admin.busineß.test, "https://admin.busine%C3%9F.test:8/", "https://admin.busineẞ.test", "https://a.ςα.test", "https://ας.test"]
- rule: {kind: url, only: ["*", faß.test]}
  pass: ["https://faß.test"]
  fail: ["mailto:443"]
- rule: {kind: url, only: [faß.test]}
  pass: ["https://xn--fa-hia.test"]
  fail: ["https://faß.test", "https://fass.test"]
- rule: {kind: command, never: [rm]}
  pass: ["exec 200>lock", "ls 2>&-", "echo 0000000001 >f", "a[1]=2 ls", "ls a[1]"]
  fail: ["0000000001>/dev/null rm x", "2147483647>/dev/null rm x", "timeout 99999999999>/dev/null rm x", "00000000000</dev/null rm x",
         "timeout {a[1]}>/dev/null 5 rm x", "exec -a {1}>/dev/null rm x", "<&-rm x", "2>& -rm x", "a[1 + 1]=2 rm x"]
