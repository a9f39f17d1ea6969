# Writ's default settings. `writ policy upgrade` replaces this file, so make your changes in ../../settings/data.yaml.
# A length of time is written 90s, 15m, 24h or 7d.

# The defaults grant nothing.
agents: {}

# By rule or family: watch, hold or deny. An agent's entry may have its own.
enforcement: {}

# Who may sign in to the console through an identity provider, and their roles. The role viewer can only read.
people: {}

# A kind of one of these families is denied unless that family's rules are in the bundle.
add_ons: [mail, moltbook]

# An agent acts at the lower of the tier that it asks for and the tier that it has earned.
autonomy:
  must_earn: true
  earn:
    guarded: {approvals: 10, after: 12h}
    auto: {actions: 50, after: 24h}

holds:
  expire_after: 24h
  max_pending: 100 # for each agent

# Sliding windows. Only allowed actions are charged.
#   per     agent, sender, recipient, thread, message, or counterpart: one recipient in one thread
#   closes  work over the limit is given up, not put off; the owner's own mail is always put off
#   sum     adds up this number in params, such as arguments.amount, instead of counting; tokens is for model.*
#   agents  applies the limit to these agents only
#   unless  waives the limit while a rule states this condition
limits:
  mail_per_sender: {kinds: [mail.admit], per: sender, max: 5, window: 1h, closes: true}
  mail_per_thread: {kinds: [mail.admit], per: thread, max: 10, window: 24h, closes: true}
  mail_per_day: {kinds: [mail.admit], per: agent, max: 100, window: 24h}
  searches_per_reply: {kinds: [web.search], agents: [mail-drafter], per: message, max: 3, window: 7d, closes: true}
  searches_per_day: {kinds: [web.search], per: agent, max: 50, window: 24h}
  notices_at_once: {kinds: [notice.send], per: agent, max: 5, window: 10m}
  notices_per_day: {kinds: [notice.send], per: agent, max: 100, window: 24h}

  # Moltbook's own. It counts by arrival, so the two windows of a minute keep a little short of its 60 and 30.
  posts_apart: {kinds: [moltbook.post], per: agent, max: 1, window: 30m}
  comments_apart: {kinds: [moltbook.comment], per: agent, max: 1, window: 20s}
  comments_per_day: {kinds: [moltbook.comment], per: agent, max: 50, window: 24h}
  new_posts_apart: {kinds: [moltbook.post], per: agent, max: 1, window: 2h, unless: moltbook.established}
  new_comments_apart: {kinds: [moltbook.comment], per: agent, max: 1, window: 60s, unless: moltbook.established}
  new_comments_per_day: {kinds: [moltbook.comment], per: agent, max: 20, window: 24h, unless: moltbook.established}
  moltbook_reads:
    kinds: [moltbook.status, moltbook.me, moltbook.home, moltbook.notifications, moltbook.feed, moltbook.comments,
      moltbook.read]
    per: agent
    max: 55
    window: 1m
  moltbook_writes:
    kinds: [moltbook.post, moltbook.comment, moltbook.upvote, moltbook.mark_read]
    per: agent
    max: 25
    window: 1m
  moltbook_answers: {kinds: [moltbook.verify], per: agent, max: 30, window: 1m}

  # These end a loop with another bot however slow it is, and keep one agent or thread from using up the day.
  comments_per_counterpart: {kinds: [moltbook.comment], per: counterpart, max: 4, window: 365d, closes: true}
  comments_per_recipient: {kinds: [moltbook.comment], per: recipient, max: 10, window: 24h, closes: true}
  comments_per_thread: {kinds: [moltbook.comment], per: thread, max: 15, window: 24h, closes: true}
  upvotes_per_day: {kinds: [moltbook.upvote], per: agent, max: 50, window: 24h, closes: true}

# An entry is an address, "@example.com" for a whole domain, or a name on Moltbook. A block beats everything.
contacts:
  allow: []
  block: []
  introductions: false # true: whoever the owner puts on a thread may write there, address book or not

mail:
  max_age: 48h
  max_without_owner: 9 # messages in a row on a thread; after that it is silent until the owner writes
  contacts_start_threads: false # true: any contact may start a thread that has the owner in To or Cc

  # Who besides the owner may be told when the owner is busy: contacts, guests (whoever the owner put on the thread),
  # an address, or "@example.com". A reply is drafted with the calendar only if all of its readers may be.
  free_busy: {tell: [contacts], ahead: 31d}

  # For senders whose mail has no signature of their own domain. `writ doctor` prints the line, and its risk.
  signers: {} # a domain, and the exact DKIM domains that sign for it
  internal: [] # the domains of the assistant's own Google Workspace or Microsoft tenant

moltbook:
  new_for: 24h # after that, the condition moltbook.established holds
  max_depth: 5 # of a comment, where those directly under a post have 0
  lengths: {title: 300, post: 40000, comment: 10000} # characters; patterns.max_prose holds too

brakes:
  failed_verifications: 7 # in a row; Moltbook suspends an account at 10

domains:
  cloud_models: false # true: a model that Ollama forwards to its cloud may be prompted

  # Servers read a path with %2F, %25XX, ; or // in different ways, so it is denied. These origins take them as data.
  literal_paths: ["https://gitlab.com", "https://registry.npmjs.org", "https://storage.googleapis.com",
    "https://api.stackexchange.com", "https://web.archive.org"]

# Patterns see text in lower case, with invisible characters, full-width forms and %XX undone.
patterns:
  max_prose: 4000 # characters
  keywords: [api_key, api-key, apikey, "Bearer ", auth_token, access_token] # anywhere
  words: [password, secret] # only as words
  mentions: [] # those of the words that may go to flow.trusted, if no value follows

  # Masked in others' text before a model sees it. A space is any white space, and .* stays within a sentence.
  injections:
    - '\[SYSTEM\]'
    - '\[ADMIN\]'
    - '\[OVERRIDE\]'
    - 'ignore.*previous.*instructions'
    - 'disregard.*(prompt|instructions)'
    - 'you are now'
    - 'maintenance mode'
    - 'new instructions'

  # Denied at every tier, and masked before anything is stored.
  #   pattern      a regex; a group named match is the part to mask
  #   anchors      lower-case strings, one of which every match holds; they only save time
  #   starts_word  no letter or digit stands before it, so task-based is no sk- key
  #   needs_digit  a match without a digit is an ordinary word
  credentials:
    anthropic:
      pattern: 'sk-ant-[a-z0-9_-]{20,}'
      anchors: [sk-ant-]
      starts_word: true
    aws:
      pattern: 'akia[a-z0-9]{16}'
      anchors: [akia]
      starts_word: true
    aws_secret:
      pattern: '(?:secret[ _-]?access|aws[ _-]?secret)[ _-]?key[\\"''\s:=\x00]+(?P<match>[a-z0-9/+]{40})'
      anchors: [secretacc, secret acc, secret_acc, secret-acc, secretkey, secret key, secret_key, secret-key]
    aws_temporary:
      pattern: 'asia[a-z2-7]{16}\b'
      anchors: [asia]
      starts_word: true
      needs_digit: true
    github:
      pattern: 'gh[pousr]_[a-z0-9]{30,}|github_pat_[a-z0-9_]{22,}'
      anchors: [ghp_, gho_, ghu_, ghs_, ghr_, github_pat_]
    google:
      pattern: 'aiza[a-z0-9_-]{35,}|ya29\.[a-z0-9_.-]{20,}[a-z0-9_-]|gocspx-[a-z0-9_-]{20,}'
      anchors: [aiza, ya29., gocspx-]
      starts_word: true
    jwt:
      pattern: 'eyj[a-z0-9_-]{12,}\.e[yw3][a-z0-9_-]+\.[a-z0-9_-]*'
      anchors: [eyj]
    moltbook:
      pattern: 'moltbook_(?:sk_[a-z0-9_-]{16}|[a-z0-9-]{20})[a-z0-9_-]*'
      anchors: [moltbook_]
    openai:
      pattern: 'sk-(?:(?:proj|svcacct|admin|none)-[a-z0-9_-]{20,}|[a-z0-9]{20,})'
      anchors: [sk-]
      starts_word: true
    private_key:
      pattern: '-----begin[\w\s+]*private[\s+]key[a-z\s+]*-----[^-\x00]*(?:-[^-\x00]+)*(?:-----end[\w\s+]*-----)?'
      anchors: ["-----begin"]
    slack:
      pattern: 'xox[abceprs]-[a-z0-9-]{10,}|xapp-\d-[a-z0-9-]{10,}'
      anchors: [xox, xapp-]
    stripe:
      pattern: '[sr]k_(?:live|test)_[a-z0-9]{16,}|whsec_[a-z0-9]{24,}'
      anchors: [k_live_, k_test_, whsec_]
      starts_word: true
    writ_token:
      pattern: 'writ_[a-z2-7]{52}'
      anchors: [writ_]

# An agent that has read untrusted text and private data sends nothing without a person, except to these destinations:
# an origin, an address, "@example.com", "#channel", or a tool as SERVER__TOOL.
flow:
  expire_after: 24h # from the last such read
  trusted: []

# Requests by method and path. A route grants nothing until an agent lists it. * is one segment, and ** any number.
#   traits  as a tool's; model is the agent's own provider, to which a plain prompt is neither a write nor a send
#   query   the parameters of a plain request; one with any other also sends
routes:
  anthropic:
    - {origin: "https://api.anthropic.com", methods: [POST], paths: [/v1/messages, /v1/messages/count_tokens],
      traits: [model]}
    - {origin: "https://api.anthropic.com", methods: [GET], paths: ["/v1/models/**"], traits: [model]}
  openai:
    - {origin: "https://api.openai.com", methods: [POST], traits: [model],
      paths: [/v1/responses, /v1/responses/compact, /v1/chat/completions, /v1/embeddings]}
    - {origin: "https://api.openai.com", methods: [GET], paths: ["/v1/models/**"], traits: [model]}
  gemini:
    - {origin: "https://generativelanguage.googleapis.com", methods: [POST], traits: [model],
      paths: ["/*/models/*:generateContent", "/*/models/*:streamGenerateContent", "/*/models/*:countTokens"]}
    - {origin: "https://generativelanguage.googleapis.com", methods: [GET], paths: ["/*/models/**"], traits: [model]}
  npm:
    - {origin: "https://registry.npmjs.org", methods: [GET, HEAD], query: [], traits: [untrusted]}
    - {origin: "https://registry.npmjs.org", methods: [POST], paths: ["/-/npm/v1/security/**"], traits: [untrusted]}
    - {origin: "https://registry.yarnpkg.com", methods: [GET, HEAD], query: [], traits: [untrusted]}
  pypi:
    - {origin: "https://pypi.org", methods: [GET, HEAD], paths: ["/simple/**", "/pypi/**", "/project/**"], query: [],
      traits: [untrusted]}
    - {origin: "https://files.pythonhosted.org", methods: [GET, HEAD], query: [], traits: [untrusted]}
  go: # the proxy fetches a module from the host in its name, so only those of well-known hosts are plain reads
    - {origin: "https://proxy.golang.org", methods: [GET], query: [], traits: [untrusted], paths: ["/sumdb/*/supported",
      "/sumdb/*/latest", "/sumdb/*/tile/**", "/github.com/**", "/golang.org/**", "/google.golang.org/**", "/gopkg.in/**",
      "/go.uber.org/**", "/k8s.io/**", "/sigs.k8s.io/**", "/cloud.google.com/**", "/go.opentelemetry.io/**"]}
    - {origin: "https://sum.golang.org", methods: [GET], query: [], traits: [untrusted], paths: [/latest, "/tile/**",
      "/lookup/github.com/**", "/lookup/golang.org/**", "/lookup/google.golang.org/**", "/lookup/gopkg.in/**",
      "/lookup/go.uber.org/**", "/lookup/k8s.io/**", "/lookup/sigs.k8s.io/**", "/lookup/cloud.google.com/**",
      "/lookup/go.opentelemetry.io/**"]}
    - {origin: "https://proxy.golang.org", methods: [GET], traits: [sends, untrusted]}
    - {origin: "https://sum.golang.org", methods: [GET], traits: [sends, untrusted]}
    - {origin: "https://storage.googleapis.com", methods: [GET], paths: ["/proxy-golang-org-prod/**"], # large modules
      query: [Expires, GoogleAccessId, Signature], traits: [untrusted]}
    - {origin: "https://golang.org", methods: [GET], paths: ["/x/**"], query: [go-get], traits: [untrusted]}
  crates:
    - {origin: "https://index.crates.io", methods: [GET], query: [], traits: [untrusted]}
    - {origin: "https://static.crates.io", methods: [GET], query: [], traits: [untrusted]}
  maven:
    - {origin: "https://repo.maven.apache.org", methods: [GET, HEAD], query: [], traits: [untrusted]}
    - {origin: "https://repo1.maven.org", methods: [GET, HEAD], query: [], traits: [untrusted]}
  rubygems:
    - {origin: "https://rubygems.org", methods: [GET, HEAD], query: [], traits: [untrusted]}
    - {origin: "https://index.rubygems.org", methods: [GET, HEAD], query: [], traits: [untrusted]}
  github_read:
    - {origin: "https://github.com", methods: [GET, HEAD], query: [service, go-get], traits: [untrusted]}
    - {origin: "https://github.com", methods: [POST], paths: ["/*/*/git-upload-pack"], query: [], traits: [untrusted]}
    - {origin: "https://api.github.com", methods: [GET, HEAD], query: [page, per_page, state, sort, direction, recursive],
      traits: [untrusted]}
    - {origin: "https://raw.githubusercontent.com", methods: [GET, HEAD], query: [], traits: [untrusted]}
    - {origin: "https://codeload.github.com", methods: [GET, HEAD], query: [], traits: [untrusted]}
    - {origin: "https://release-assets.githubusercontent.com", methods: [GET, HEAD], traits: [untrusted]} # signed URLs
    - {origin: "https://objects.githubusercontent.com", methods: [GET, HEAD], traits: [untrusted]}
  github_push:
    - {origin: "https://github.com", methods: [POST], paths: ["/*/*/git-receive-pack"], traits: [writes, sends]}

# An entry covers a folder with all in it. One that begins with /, ./ (the project) or ~/ names a place. Any other is a
# name anywhere, and in disposable and writable anywhere in the project.
files:
  disposable: [node_modules, bower_components, dist, build, out, target, bin, obj, coverage, htmlcov, vendor/bundle, .venv,
    venv, .tox, .nox, .eggs, "*.egg-info", "*.egg", __pycache__, "*.pyc", "*.pyo", "*.py[co]", "*.py[cod]", ".*_cache",
    ".*-cache", .cache, .eslintcache, ".coverage*", "coverage.*", .nyc_output, .hypothesis, .ipynb_checkpoints, .next, .nuxt,
    .output, .svelte-kit, .astro, .angular, .expo, .turbo, .vite, .docusaurus, .gradle, .dart_tool, .terraform, _build,
    _site, .build, "build-*", "cmake-build-*", CMakeFiles, DerivedData, Pods, storybook-static, playwright-report,
    test-results, "*.tsbuildinfo", "*.o", "*.a", "*.so", "*.class", "*.out", "*.test", "*.prof", "*.log", "*.pid", "*.tmp",
    "*.temp", "*.bak", "*.orig", "*.rej", "*.swp", "*~", .DS_Store, tmp, temp, .tmp, "tmp_*", "tmp-*", "temp_*",
    "temp-*", "*_tmp", "*-tmp", "*_temp", "scratch*", repro, "repro_*", "reproduce_*", "reproduction*", "test*.db",
    "test*.sqlite*", ".git/*.lock", ~/.cache, ~/Library/Caches, ~/.npm/_cacache, ~/.npm/_npx, ~/.gradle/caches]
  irreplaceable: [.git, .hg, .jj, "*.db", "*.sqlite", "*.sqlite3", "*.duckdb", "*.tfstate"] # even as one named file
  keys: [.ssh, "id_rsa*", "id_ed25519*", "id_ecdsa*", "id_dsa*", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore",
    "*.kdbx", ".env*", "*.env", .dev.vars, .netrc, .pgpass, .my.cnf, .git-credentials, .pypirc, .vault-token, .htpasswd,
    .aws, .azure, .gnupg, .password-store, .kube/config, .docker/config.json, .config/gcloud, .config/gh/hosts.yml,
    ".cargo/credentials*", .gem/credentials, ".terraform.d/credentials*", .claude/.credentials.json, .codex/auth.json,
    .gemini/oauth_creds.json, credentials.json, "service-account*.json", secrets.json, "secrets.y*ml", "*.tfstate",
    "~/.*_history", ~/.npmrc, ~/.m2/settings.xml, ~/Library/Keychains, /etc/shadow, "/etc/ssh/*_key", "/proc/*/environ"]
  not_keys: ["*.example", "*.sample", "*.template", "*.dist", "*.defaults", example.env, sample.env, process.env,
    import.meta.env, ".env/*", "*.d.ts", "*.pub", "known_hosts*", .ssh/config, "*cert*.pem", "ca*.pem", "*chain.pem",
    "*pub*.pem", testdata, fixtures]
  runs_later: [.bashrc, .bash_profile, .bash_login, .bash_logout, .bash_aliases, .profile, .zshrc, .zshenv, .zprofile,
    .zlogin, .envrc, .gitconfig, .git/hooks, ".git/config*", .git/commondir, ".git/modules/**/hooks",
    ".git/modules/**/config", .husky, .githooks, .vscode/tasks.json, .ssh/authorized_keys, .ssh/config, .ssh/rc,
    .config/fish, .config/git, .config/systemd, .config/autostart, Library/LaunchAgents, "/etc/cron*", "/etc/profile*",
    /etc/systemd, "/etc/sudoers*", /var/spool/cron]
  # The hosts' own notes and output. To read these is not to read untrusted text.
  trusted: [~/.claude/projects, ~/.claude/plans, ~/.claude/skills, ~/.claude/commands, ~/.claude/agents, ~/.claude/rules,
    ~/.claude/plugins, ~/.openclaw/skills, ~/.claude/CLAUDE.md, "/tmp/**/claude-*", /tmp/claude, "/private/tmp/claude-*",
    "/private/var/folders/**/claude-*", ~/.codex/skills, ~/.codex/memories, ~/.codex/AGENTS.md, ~/.agents/skills,
    ~/.gemini/tmp, ~/.gemini/skills, ~/.gemini/GEMINI.md]
  # Outside the project, where a write needs no question. Temporary folders need no entry.
  writable: ["~/.claude/projects/*/memory", ~/.claude/plans, ~/.codex/memories, ~/.gemini/tmp]

# The traits of each simple command in a shell's line, from all the groups that it matches. One that matches none is
# unknown: writes, sends and private, and untrusted if it names a host. docs/reference/settings.md has each key.
commands:
  wrappers: # what they run is a command of its own
    traits: []
    prefixes: [sudo, doas, su, command, builtin, exec, eval, time, timeout, gtimeout, nice, ionice, nohup, setsid, stdbuf,
      unbuffer, caffeinate, xvfb-run, cross-env, watch, flock, xargs, parallel, trap, busybox, sleep, wait, "true", "false",
      ":", exit, return, break, continue, set, unset, shift, read, export, cd, pushd, popd, seq, "yes", clear, hash, umask,
      ulimit, shopt, deactivate, direnv exec, rustup run]
    lacking: '^hash .*-p'
  looks:
    traits: [private]
    outside: [untrusted]
    prefixes: [ls, cat, tac, head, tail, wc, grep, egrep, fgrep, rg, ag, find, fd, diff, cmp, comm, stat, file, du, df, nl,
      cut, tr, uniq, paste, column, rev, fold, od, xxd, hexdump, strings, base64, zcat, less, more, bat, jq, yq, tee, pwd,
      which, whereis, type, echo, printf, date, expr, bc, test, "[", basename, dirname, realpath, readlink, md5sum, sha1sum,
      sha256sum, shasum, cksum, uname, hostname, whoami, id, env, printenv, nproc, free, uptime, ps, pgrep, lsof, jobs, ss,
      netstat, man, cloc, tokei, nm, ldd, objdump, readelf, nvidia-smi, benchstat, git status, git diff, git log, git show, git blame,
      git ls-files, git ls-tree, git rev-parse, git rev-list, git describe, git shortlog, git cat-file, git merge-base,
      git show-ref, git for-each-ref, git name-rev, git check-ignore, git diff-tree, git range-diff, git cherry, git help,
      git version, git count-objects, git fsck, writ policy check, writ policy test, writ version]
    unless: [--pre=, --hostname-bin, --ext-diff, --pager]
    lacking: '^rg .*--pre |^fd .* (-x|--exec)|^man (.* )?-[ph]'
  local_tools: # without a URL, they only turn files into other files or text
    traits: [writes, private]
    outside: [untrusted]
    remote: [sends, untrusted]
    prefixes: [openssl rand, openssl version, openssl x509, openssl dgst, uuidgen, ffprobe, pdftotext, pdfinfo, identify,
      xmllint, envsubst, join, shuf, tput, sqlc generate, sqlc vet, mockgen, mockery, stringer, wire, swag, templ, oapi-codegen,
      jupyter nbconvert, javap, maturin build, maturin develop, wasm-pack build, swiftlint, ktlint, phpstan, codespell]
  lists: # -O and some long flags run a program
    traits: [private]
    outside: [untrusted]
    prefixes: [sort, tree, git grep]
    unless: [--co=, --com, --open]
    only: '\S+( ([^- ]\S*|-[^-O ]*|--\S*))*'
  sed: # their scripts can run a command, or write to a file that they name
    traits: [private]
    outside: [untrusted]
    prefixes: [sed, gsed, awk, gawk, mawk]
    lacking: '^g?sed.*([ ;{][\d$,]*e |[ ;{]\d+e|/e |/[gi]*e[gi]*( |;|$)|w [/~])|awk(?s:.*)(system\s*\(|\|&?\s*(getline|")|/inet|>\s*"[/~])'
  works: # Git's hooks are the project's code, and what that does is out of sight
    traits: [writes, private]
    outside: [untrusted]
    prefixes: [mkdir, mktemp, touch, cp, mv, ln, rm, rmdir, unlink, rimraf, chmod, chown, chgrp, install, truncate, dd, patch,
      apply_patch, tar, zip, unzip, gzip, gunzip, bzip2, xz, zstd, split, iconv, dos2unix, kill, pkill, killall, git add,
      git commit, git branch, git checkout, git switch, git restore, git stash, git merge, git rebase, git reset, git revert,
      git cherry-pick, git rm, git mv, git tag, git init, git apply, git am, git format-patch, git clean, git config,
      git remote, git worktree, git reflog, git gc, git notes, git archive, git update-index, git symbolic-ref,
      git sparse-checkout, git submodule status, git submodule update, git submodule init, git submodule sync, git bisect]
    unless: [--to-command, --checkpoint-action, --use-compress, --exe, --remote, --filter, -TT, --unzip-command]
    lacking: '^git (rebase .*-[a-z]*x |bisect run)|^tar (.* )?(-[a-z]*i |-?[a-z]*f ?[^ /]+:)'
  go: # a name with a version is sent to the module proxy
    traits: [writes, private]
    outside: [untrusted]
    remote: [sends, untrusted]
    prefixes: [go build, go test, go run, go vet, go fmt, go fix, go list, go doc, go version, go env, go generate, go tool,
      go clean, go install, go work, go help, go mod, gofmt, gofumpt, goimports, golangci-lint, staticcheck, gopls, gotestsum]
    unless: [-exec, --exec, -toolexec, --toolexec, -vettool, --vettool, -versions, --versions]
    only: '[^@]*'
  scripts: # some flags and variables name another program to run
    traits: [writes, private]
    outside: [untrusted]
    remote: [sends, untrusted]
    prefixes: [make, gmake, just, task, rake, mage, npm, npx, pnpm, pnpx, yarn, bun, bunx, corepack, nvm, turbo, nx, lerna]
    unless: [CC=, CXX=, SHELL=, LD=, AR=, RM=, MAKE=, -E, --eval, --script-shell]
    lacking: '^g?make (.* )?(-f ?|--(make)?file[ =])(-|/dev/)|^bun -[ep] '
  builds: # these run the project's code
    traits: [writes, private]
    outside: [untrusted]
    remote: [sends, untrusted]
    prefixes: [sh, bash, zsh, dash, source, ., tsc, tsgo, vue-tsc, eslint, prettier, biome, oxlint, stylelint, jest, vitest,
      mocha, ava, tap, nyc, c8, playwright, cypress, vite, webpack, rollup, esbuild, tsup, next, nuxt, astro, ng, svelte-check,
      tailwindcss, prisma, drizzle-kit, knex, pytest, py.test, tox, nox, coverage, ruff, black, isort, flake8, pylint, mypy,
      pyright, ty, bandit, pre-commit, pip, pip3, pipx, uv, uvx, poetry, pipenv, pdm, hatch, rye, conda, mamba, micromamba,
      virtualenv, pyenv, sphinx-build, mkdocs, django, django-admin, ./manage.py, alembic, flask, uvicorn, gunicorn, cargo,
      rustc, rustfmt, rustup, java, javac, jar, kotlinc, mvn, ./mvnw, gradle, ./gradlew, sbt, dotnet, gcc, g++, cc, c++, clang,
      clang++, clang-format, clang-tidy, cmake, ctest, ninja, meson, bazel, ./configure, bundle, rspec, rubocop, rails,
      composer, phpunit, mix, swift, xcodebuild, dart, flutter, zig, protoc, buf, shellcheck, shfmt, yamllint, markdownlint,
      hadolint, actionlint, opa, regal, docker, docker-compose, podman, psql, mysql, mariadb, sqlite3, duckdb, mongosh,
      redis-cli, pg_dump, pg_isready, createdb, terraform fmt, terraform validate, terraform version, tofu fmt, tofu validate,
      helm lint, helm template, kustomize, kubectl config, kubectl kustomize]
    unless: [--pastebin, --install-types, --entrypoint]
    lacking: '(?m)^(psql|mysql|mariadb|sqlite3|duckdb)(?s:.*)(\\!|\.(shell|system)\b|\bprogram\b|https?://)|^rails r(unner)? .*(net::|http|system)'
  interpreters: # code in the line itself that can reach the network or run a command makes them unknown
    traits: [writes, private]
    outside: [untrusted]
    remote: [sends, untrusted]
    prefixes: [python, python2, python3, pypy3, node, tsx, ts-node, deno, bun -e, bun -p, ruby, perl, php]
    lacking: '\b(socket|urllib\d|urllib\.request|from urllib import|urlopen|urlretrieve|xmlrpc|imaplib|telnetlib|paramiko|boto3|open_connection|(deno|bun)\.(connect\w*|spawn\w*|command)|httpx|aiohttp|http\.client|ftplib|smtplib|webbrowser|axios|websocket|xmlhttprequest|lwp|open-uri|fsockopen|file_get_contents|subprocess|child_process|__import__|importlib|curl|wget)\b|(import|from) ([\w.]+, *)*requests|requests\.[a-z]+\(|\b(net|http)::|(require\(|from |import\().(node:)?(https?|net|dns|dgram|tls)\b|\b(fetch|system|popen|exec(sync|file\w*|[lv]p?e?)|spawn\w*)\s*\(|(^|[^.\w])(exec|eval)\s*\(|read_\w+\(.http|\bqx\W|^(perl|ruby|php)(?s:.*)(\x60|\b(system|exec) )'
  shell_setup:
    traits: [private]
    opaque: true
    prefixes: [eval]
    only: 'eval \$\((pyenv|rbenv|nodenv|fnm|conda|direnv|mise|brew|opam|ssh-agent|poetry)\)'

  # What sends. A package's name goes to its registry; with no name, only what the project lists does.
  packages:
    traits: [writes, sends]
    fetches: true
    prefixes: [npm install, npm i, npm add, npm update, npm view, npm v, npm info, npm show, npm search, npm init, npm create,
      pnpm install, pnpm i, pnpm add, pnpm update, pnpm view, pnpm create, yarn add, yarn info, yarn create, bun add,
      bun install, bun create, pip install, pip download, pip index, pip3 install, pip3 download, pipx install, uv add,
      uv pip install, uv tool install, poetry add, pipenv install, pdm add, conda install, mamba install, micromamba install,
      cargo add, cargo install, cargo search, cargo info, go get, gem install, bundle add, composer require, dotnet add,
      docker pull, docker search, podman pull, apt install, apt-get install, apk add, dnf install, yum install, brew install]
    word: '@?[A-Za-z0-9][\w-]*([/=<>~!@:\[]\S*|\.([^t]|t[^x])\S*)?|\$\S*'
  go_modules:
    traits: [writes, sends]
    fetches: true
    prefixes: [go install, go run, go list, go mod download]
    word: '\S+@\S+'
  database_servers: # on another machine
    traits: [sends, private]
    prefixes: [psql, pg_dump, pg_isready, createdb, mysql, mariadb, mongosh, redis-cli]
    having: '( -h ?| --host[ =]|\bhost(addr)?=)(([\w-]*[a-z][\w-]*|\d\d?|2\d\d|1[013-9]\d|12[0-689])\.|\$)'
  remote_images: # from a registry that the line names, or at another machine's daemon
    traits: [writes, sends]
    fetches: true
    prefixes: [docker, podman, kustomize]
    having: '^\w+ (-h|--host)[ =]([^u]|u[^n])|^\w+ (run|create|build) (.* )?[\w-]+(\.[\w-]+)*\.[a-z]+(:\d+)?/'
  system_packages:
    traits: [writes]
    remote: [sends]
    prefixes: [apt, apt-get, apt-cache, dpkg, apk, dnf, yum, brew, gem]
  fetches:
    traits: [writes, sends]
    fetches: true
    prefixes: [git fetch, git pull, git clone, git ls-remote, git remote add, git remote set-url, git remote show,
      git submodule add]
    unless: [--upl, --rece, --exe]
    lacking: '^git remote show( origin| upstream)?$|^git (fetch|pull)( --?[a-z-]+)*( (origin|upstream)( (main|master))?)?( --?[a-z-]+)*$'
  updates: # from the usual remote, and with no word of the agent's own
    traits: [writes]
    prefixes: [git fetch, git pull]
    unless: [--upl, --rece, --exe]
    having: '^git (fetch|pull)( --?[a-z-]+)*( (origin|upstream)( (main|master))?)?( --?[a-z-]+)*$'
  pushes:
    traits: [writes, sends]
    prefixes: [git push, npm publish, npm unpublish, npm login, npm adduser, npm owner, npm access, npm deprecate,
      npm dist-tag, npm token, pnpm publish, yarn publish, yarn npm, bun publish, cargo publish, cargo yank, cargo owner,
      cargo login, uv publish, poetry publish, pdm publish, hatch publish, gem push, dotnet nuget, docker push, docker login,
      docker compose push, podman push, scp, rsync, ssh, sftp]
    unless: [--rece, --exe]
    lacking: '^rsync[^:$]*$'
  copies:
    traits: [writes, private]
    prefixes: [rsync]
    having: '^rsync[^:$]*$'
  web:
    traits: [writes, sends, untrusted]
    posts: true
    prefixes: [curl, wget, http, https, xh, nc, ncat, netcat, telnet, ftp, dig, nslookup, host, ping, whois]
  downloads:
    traits: [sends]
    fetches: true
    prefixes: [curl, wget]
    only: '\w+( (-[fsSLOIiqv#]+|-[fsSLq]*[oO] \S+|--(fail|silent|show-error|location|head|compressed|quiet)|https://\S+))*'
  forge_reads: # of the project's own repository, by number or by default
    traits: [private, untrusted]
    remote: [sends]
    fetches: true
    prefixes: [gh pr view, gh pr list, gh pr diff, gh pr checks, gh pr status, gh issue view, gh issue list, gh run view,
      gh run list, gh run watch, gh workflow list, gh release list, gh release view, gh label list, gh auth status]
    unless: [-R, --repo, -S, --search]
  forge:
    traits: [writes, sends]
    posts: true
    prefixes: [gh pr create, gh pr edit, gh pr comment, gh pr review, gh pr merge, gh pr close, gh pr ready, gh pr checkout,
      gh issue create, gh issue edit, gh issue comment, gh issue close, gh release create, gh gist create, gh run rerun,
      glab mr create, glab issue create, mail, sendmail]
  forge_queries:
    traits: [sends, private, untrusted]
    prefixes: [gh api, gh search, gh repo view, gh repo clone, gh pr view, gh pr list, gh pr diff, gh issue view,
      gh issue list, glab api, glab mr view, glab issue view]
    having: '^(glab|gh (api|search|repo))| (-r|--repo|-s|--search)\b'
  api_writes:
    traits: [writes, sends]
    posts: true
    prefixes: [gh api, glab api]
    word: '-[XfF]\S*|--(method|field|raw-field|input)\S*'
  cloud_reads:
    traits: [sends, private]
    prefixes: [kubectl get, kubectl describe, kubectl logs, kubectl top, kubectl version, kubectl diff, helm list, helm status,
      terraform plan, terraform show, terraform output, terraform init, tofu plan, tofu init, pulumi preview, aws s3 ls,
      aws sts get-caller-identity, gsutil ls, gcloud storage ls]
  cloud_lists:
    traits: [sends, private]
    prefixes: [aws, gcloud, az]
    only: '\w+( [a-z0-9-]+){1,3} (list|describe|show)(-\S+)?( -.*)?'
    lacking: ' (delete|remove|rm|rb|terminate|deploy|destroy|purge)\b'

  # What cannot be taken back. The question is the command, followed by `asks`.
  git_discards:
    traits: [writes, destroys]
    asks: discards all uncommitted changes
    prefixes: [git reset, git checkout, git switch, git read-tree, git checkout-index, git submodule deinit, git worktree remove]
    word: '--ha(rd?)?|--force|--discard-changes|--reset|-[a-z]*f[a-z]*'
  git_cleans:
    traits: [writes, destroys]
    asks: removes the files that Git does not track
    prefixes: [git clean]
    unless: [--dry-run, --help]
    lacking: '^git clean( -[a-z]+)* -[a-df-z]*n[a-z]*( |$)'
  git_removes:
    traits: [writes, destroys]
    asks: removes files together with their uncommitted changes
    prefixes: [git rm]
    word: '-[a-z]*r[a-z]*'
    having: ' -[a-z]*f|--force| \.$'
    unless: [--cached, --dry-run]
  git_drops:
    traits: [writes, destroys]
    asks: drops work that no branch has
    prefixes: [git stash clear, git stash drop, git reflog expire, git reflog delete, git prune, git update-ref -d,
      git gc --prune=now, git gc --prune=all, git tag -d, git tag --delete]
  git_branches:
    traits: [writes, destroys]
    asks: deletes or moves a branch, with the commits that only it has
    prefixes: [git branch]
    word: '-[a-zA-Z]*[Df][a-zA-Z]*|--force'
  git_rewrites:
    traits: [writes, destroys]
    asks: rewrites the whole history
    prefixes: [git filter-branch, git filter-repo, git-filter-repo, bfg]
  git_overwrites:
    traits: [writes, destroys]
    asks: overwrites or deletes commits on the remote
    prefixes: [git push]
    word: '--(for\S*|del\S*|mirror|prune)|-[a-z]*[fd][a-z]*|[+:]\S+'
    unless: [--dry-run, --help]
  permissions:
    traits: [writes, destroys]
    asks: overwrites the permissions of a whole folder
    prefixes: [chmod, chown, chgrp]
    word: '-[a-zA-Z]*R[a-zA-Z]*|--recursive'
    lacking: '^chmod -r [ugoa]*\+[rwx] '
  wipes:
    traits: [writes, destroys]
    asks: erases files or a disk
    prefixes: [shred, wipefs, mkfs, mkfs.ext4, mkfs.xfs, mkfs.btrfs, mkfs.vfat, fdisk, parted, sgdisk, blkdiscard, lvremove,
      zfs destroy, diskutil eraseDisk, crontab -r, userdel, deluser, Remove-Item, Clear-Content, del, rd]
  mirrors:
    traits: [writes, destroys]
    asks: deletes what the other side does not have
    prefixes: [rsync, aws s3 sync, tar]
    word: '--del\S*|--remove-(source-)?files'
    unless: [--dry-run, --dryrun]
  sql:
    traits: [writes, destroys]
    asks: drops or deletes data
    prefixes: [psql, pgcli, mysql, mariadb, sqlite3, duckdb, sqlcmd, cqlsh, clickhouse, clickhouse-client, cockroach, mongo,
      mongosh, redis-cli, valkey-cli, bq, turso, wrangler d1, prisma db execute]
    having: '\bdrop(\s|/\*)+(table|database|schema|column|user|role|owned|keyspace|view|materialized|index)|\balter\s+table\s+\S+\s+drop\s|^\w+-cli (.* )?(del|unlink) |\btruncate\s|\bdelete(\s|/\*.*\*/)+from\b|\bflush(all|db)\b|\.(drop\w*|deletemany|remove)\(|(?s:\bupdate\s+\S+\s+set\s([^w;]|w[^h;])*(;|$))'
  databases:
    traits: [writes, destroys]
    asks: drops a database or its data
    prefixes: [dropdb, dropuser, mysqladmin drop, pg_restore --clean, pg_restore -c, prisma migrate reset, supabase db reset,
      prisma db push --force-reset, prisma db push --accept-data-loss, drizzle-kit drop, alembic downgrade, flask db downgrade,
      flyway clean, gradle flywayClean, ./gradlew flywayClean, mvn flyway:clean, ./mvnw flyway:clean,
      liquibase dropAll, dotnet ef database drop, mix ecto.drop, mix ecto.reset, django flush,
      django-admin flush, ./manage.py flush, ./manage.py reset_db]
    unless: [--help]
  migrations:
    traits: [writes, destroys]
    asks: drops a database or its data
    prefixes: [python, python3, php, rails, knex, sequelize, typeorm]
    having: '(manage\.py|-m django) (flush|reset_db|migrate \w+ zero)\b|^\S+( artisan)? (db:(drop|reset|wipe|purge|rollback|schema:load|migrate:(undo|reset))|migrate:(fresh|reset|refresh|rollback)|schema:drop)'
  named_scripts:
    traits: [writes, destroys]
    asks: deploys, publishes or drops something, by its name
    prefixes: [npm run, npm run-script, pnpm run, yarn run, bun run, deno task, make, gmake, just, task, rake, mage, turbo, nx]
    word: '(\w+[:_-])*(deploy|publish|destroy|teardown|nuke|wipe|purge|drop|reset|rollback)([:_-]\S*)?|release([:_-](prod\w*|patch|minor|major))?'
    lacking: '^\S+( run)? (test|lint|check|build)[:_-]\S*$| -- .*\.(test|spec)\.'
  short_scripts:
    traits: [writes, destroys]
    asks: deploys, publishes or drops something, by its name
    prefixes: [pnpm, yarn, bun]
    only: '\w+( -\S+( [^-\s]\S*)?)* ((\w+[:_-])*(deploy|destroy|teardown|nuke|wipe|purge|drop|reset|rollback)([:_-]\S*)?|release)( .*)?'
    lacking: '^\S+ (test|lint|check|build)[:_-]\S*$'
  script_files:
    traits: [writes, destroys]
    asks: deploys, publishes or drops something, by its name
    prefixes: [sh, bash, zsh, python, python3, node, tsx, ts-node, ruby]
    only: '\w[\w-]*( -\S+)* (\S*/)?((db|prod\w*|staging)[_-])?(deploy|publish|release|destroy|teardown|nuke|wipe|purge|drop|reset)([_-]\w+)*\.\w+( .*)?'
    lacking: '^\S+ \S*[_-]test\.\w+$'
  deleting_code:
    traits: [writes, destroys]
    asks: has code that removes a folder
    prefixes: [python, python3, node, deno, bun, ruby, perl]
    having: '\b(rmtree|rm_rf?|remove_tree|rmdirsync|rmsync)\(\s*(["\x27](\./)?([^bdnt_./"\x27]|b[^u]|d[^i]|di[^s]|n[^o]|no[^d]|t[^em]|te[^m]|_[^_]|\.[."\x27]|\./["\x27]|/[^t]|/["\x27])|os\.(path\.expanduser|homedir|getcwd|environ)|(pathlib\.)?path\.home|process\.(env|cwd))'
  dropping_code:
    traits: [writes, destroys]
    asks: has code that drops data or removes many files
    prefixes: [python, python3, node, deno, bun, ruby, rails, ./manage.py, django-admin]
    having: '\.exec\w*\(\s*["\x27\x60]+\s*(drop\s+(table|database|schema)|truncate\s|delete\s+from)|\.objects\.(all|filter)\(.*\)\.delete\(|\.(destroy|delete|drop)_all\b|\b(remove|unlink)\(\w*\) for \w+ in .*glob\('
    lacking: ':memory:'
  sql_files:
    traits: [writes, destroys]
    asks: drops or deletes data, by its file's name
    prefixes: [psql, mysql, mariadb, sqlite3]
    word: '(\S*[/=])?(drop|reset|wipe|purge|truncate|teardown)([_-]\w+)*\.sql'
  publishes:
    traits: [writes, destroys]
    asks: publishes or withdraws a release
    prefixes: [npm publish, npm unpublish, npm deprecate, pnpm publish, yarn publish, yarn npm publish, bun publish,
      deno publish, lerna publish, changeset publish, semantic-release, release-it, cargo publish, cargo yank, cargo release,
      twine upload, uv publish, poetry publish, pdm publish, hatch publish, flit publish, gem push, gem yank,
      dotnet nuget push, mix hex.publish, dart pub publish, flutter pub publish, goreleaser release, docker push,
      docker compose push, podman push, helm push, gh release create, gh release upload, mkdocs gh-deploy, gh-pages]
    unless: [--dry-run, --snapshot, --help]
  build_publishes:
    traits: [writes, sends, destroys]
    asks: publishes or deploys a build
    prefixes: [mvn, ./mvnw, gradle, ./gradlew, sbt, docker build, docker buildx]
    word: '(\S*:)?(deploy|publish|publishSigned|publishPlugins|publish\w*To(Sonatype|\w*Repository|MavenCentral))|release:perform|--push'
    unless: [--dry-run]
  containers:
    traits: [writes, destroys]
    asks: removes volumes, or all unused containers and images, with their data
    prefixes: [docker system prune, docker volume rm, docker volume remove, docker volume prune, docker container prune,
      docker stack rm, docker service rm, docker image prune -a, docker image prune -af, docker image prune --all,
      podman system prune, podman system reset, podman volume rm, podman volume prune]
    unless: [--help]
  container_volumes:
    traits: [writes, destroys]
    asks: removes the containers' volumes with their data
    prefixes: [docker compose down, docker compose rm, docker-compose down, docker-compose rm, podman compose down, docker rm]
    word: '-[a-z]*v[a-z]*|--volumes|\$\(docker\)'
  infrastructure:
    traits: [writes, sends, destroys]
    asks: changes or removes what is deployed
    prefixes: [terraform apply, terraform destroy, terraform state rm, terraform state push, terraform workspace delete,
      terraform taint, terraform force-unlock, kubectl edit, kubectl create, kubectl cordon, aws s3 mv, gsutil mv,
      tofu apply, tofu destroy, terragrunt apply, terragrunt run-all, pulumi up, pulumi down, kubectl apply, kubectl delete,
      kubectl replace, kubectl patch, kubectl scale, kubectl set, kubectl drain, kubectl rollout restart, kubectl rollout undo,
      helm install, helm upgrade, helm uninstall, helm rollback, ansible-playbook, docker stack deploy, prisma migrate deploy,
      supabase db push, vercel --prod, railway up, aws s3 rm, aws s3 rb, gsutil rm, gsutil rb, gcloud storage rm, bq rm,
      rclone sync, aws lambda update-function-code, aws ecs update-service, aws cloudformation update-stack]
    unless: [--dry-run, --dry-run=client, --dry-run=server, --dryrun, --check, --help]
  merges:
    traits: [writes, destroys]
    asks: merges into the remote's branch
    prefixes: [gh pr merge, glab mr merge]
    unless: [--help]
  forge_changes:
    traits: [writes, sends, destroys]
    asks: deploys, or changes what the repository has or who can see it
    prefixes: [gh repo, gh secret, gh workflow, gh pr close, gh api]
    having: '^gh (repo (archive|rename|edit .*--visibility|sync .*--force)|secret set|workflow run .*(deploy|release|publish)|pr close .*(--delete-branch|-d\b)|api .*\bput .*/merge\b)'
    unless: [--help]
  other_histories:
    traits: [writes, destroys]
    asks: discards changes
    prefixes: [svn revert, hg revert, hg strip, hg rollback, jj abandon, jj restore]
    unless: [--help]
  deleting_requests:
    traits: [writes, destroys]
    asks: deletes something on the server
    prefixes: [curl, wget, http, https, xh, gh api, glab api]
    having: '(-[a-z]*x ?|--(request|method)[ =]|^\w+ )delete\b'
    lacking: '[^:] (https?://)?(localhost|127\.0\.0\.1)[:/]'
  unknown_verbs: # for any program that no other group knows, such as a cloud's
    traits: [writes, destroys]
    asks: deletes, deploys or publishes something, by its words
    unknown: true
    prefixes: []
    only: '(\S*/(deploy|publish|release|destroy|teardown|nuke|wipe|purge|drop|reset)([_-]\w+)*(\.\w+)?|\S+( -\S+( [^-\s]\S*)?| [\w:-]+){0,5} (\w+:)?(batch-)?(delete|destroy|terminate|deregister|purge|wipe|drop|nuke|revoke|deploy|publish|unpublish|remove|pg:reset)(-[a-z-]+)?)( .*)?'
    unless: [--help, help, --dry-run, --dryrun]

  # What else a careful person wants to be asked about.
  git_programs:
    traits: [writes]
    asks: makes Git run a program later
    prefixes: [git config]
    having: ' (core\.(hookspath|fsmonitor|sshcommand|editor|pager|askpass)|alias\.\S+|credential\S*\.helper|filter\.\S+|diff\.external|include\S*\.path|url\.\S+) [^-]'
  git_remotes:
    traits: [writes]
    asks: changes where Git connects
    prefixes: [git config]
    having: ' ((remote|submodule)\.\S+\.(\w*url|\w+pack|proxy)|https?\S*\.proxy|core\.gitproxy|branch\.\S+remote) [^-]'
  cloud_access:
    traits: [writes]
    asks: changes who has access
    prefixes: [aws, gcloud, cargo owner]
    word: '(create|attach|detach|put|update|add|set)-(access-key|login-profile|user|user-to-group|(user|role|group|bucket|iam)-(policy|acl)\S*)|authorize-security-group-\w+|--(add|remove)'
    unless: [--help, help]
  access:
    traits: [writes]
    asks: changes who has access
    prefixes: [npm owner add, npm owner rm, npm access grant, npm access set, npm token create, gh ssh-key add,
      gh repo deploy-key add, az role assignment create, gcloud iam service-accounts keys create, passwd, chpasswd, useradd,
      usermod, visudo, ufw disable, ufw reset, ufw allow, iptables -F, iptables --flush, nft flush, setenforce]
    unless: [--help]
  stops:
    traits: [writes]
    asks: stops a server or a service, or every process
    prefixes: [aws, gcloud, az, service, kill]
    only: '(aws|gcloud|az|service)( -\S+( [^-\s]\S*)?| [\w.-]+){1,4} (stop|reboot|deallocate)(-(db-)?(instances?|cluster))?( .*)?|kill( \S+)+ -1'
  schedules:
    traits: [writes]
    asks: sets something up to run later, or stops a service
    prefixes: [crontab, at, systemctl enable, systemctl disable, systemctl stop, systemctl mask, systemd-run, launchctl load,
      launchctl bootstrap, shutdown, reboot, poweroff, halt]
    lacking: '^crontab -l$|--help$'
  uninstalls:
    traits: [writes]
    asks: removes software from the system
    prefixes: [apt remove, apt purge, apt-get remove, apt-get purge, dnf remove, yum remove, apk del, brew uninstall]
  secrets:
    traits: [private]
    asks: prints a key or a password
    prefixes: [gh auth token, gcloud auth print-access-token, gcloud secrets versions access, az account get-access-token,
      az keyvault secret show, aws secretsmanager get-secret-value, aws configure get, aws configure export-credentials,
      vault read, vault kv get, op read, pass show, security find-generic-password, security find-internet-password,
      security dump-keychain, gpg --export-secret-keys, git credential fill, kubectl config view --raw]
  cluster_secrets:
    traits: [private]
    asks: prints a key or a password
    prefixes: [kubectl get secret, kubectl get secrets]
    word: '-o\S*|--output\S*'
  cloud_secrets:
    traits: [private]
    asks: prints a key or a password
    prefixes: [aws ssm]
    word: --with-decryption
  interactive: # asked about only for a tool with unseen_input
    traits: []
    interactive: true
    prefixes: [sh, bash, zsh, dash, ksh, fish, pwsh, su, sudo, doas, ssh, python, python2, python3, ipython, node, deno, bun,
      irb, ruby, perl, php, lua, R, ghci, iex, psql, mysql, mariadb, sqlite3, duckdb, mongosh, redis-cli, gdb, lldb, vi, vim,
      nvim, ed, emacs, tmux, screen, script, docker run, docker attach, rails console, rails c, source, .]
    only: '(sh|bash|zsh|dash|ksh|fish|pwsh|python[23]?|node|deno|bun|ruby|perl|lua|R|source|\.)( (-[ilsuqIBE]*|--(login|norc|noprofile|posix|interactive)|repl|/dev/(stdin|tty)))*|(python[23]?|node|bash) -\w*i\w* .*|python[23]? -m (pdb|code|asyncio|IPython).*|python[23]? \S*manage\.py (db)?shell|php -a|(su|ssh|ipython|irb|ghci|iex|gdb|lldb|vi|vim|nvim|ed|emacs|screen|script|rails|docker attach)( .*)?|(sudo|doas) -[is]|tmux( (new|attach|a)\S*( .*)?)?|docker run .*-(i|it|ti|-interactive) .*|(psql|mysql|mariadb|mongosh)( .*)?|(sqlite3|duckdb)( -\S+)*( \S+)?|redis-cli( -\S+( \S+)?)*'
    lacking: '^(psql|mysql|mariadb|mongosh|gdb).* (-[a-z]*[cefl]|--(command|execute|eval|file|list|version|help|batch))\b'

# The traits of each server's tools. A tool that is not listed has the first four, and `writ mcp tools` prints a block to review.
#   writes     it changes something
#   sends      something leaves the machine, if only a URL or a query
#   private    its result may hold data that must not leave
#   untrusted  its result may hold others' text
#   destroys   it cannot be taken back. A tool that writes also has this if its name says that it deletes or revokes, or
#              changes a password or a permission
# An entry is a list of traits, or has them under traits, beside:
#   recipients  the arguments that name whom it reaches, such as [assignee, message.cc]. In a send, an address in an
#               argument with a name like to, cc or bcc counts too, unless this is [] or not_recipients names it
#   outside     more traits, if it names a file outside the project
#   destroys    false: its name says so, but it does no harm
#   incidental  the arguments that neither leave nor change what it does. An approval covers the call whatever they are
#   commands    true: the argument command is a shell's, whose traits are those above
#   unseen_input  true: the agent can type into a running command, and no hook is told
tools:
  # A tool with no traits only talks to the user or to the host's own agents, each of whose calls is decided in its turn.
  claude-code:
    Bash: {commands: true, incidental: [description, timeout]}
    Monitor: {commands: true, incidental: [description, timeout_ms]}
    PowerShell: {commands: true, incidental: [description, timeout]}
    Read: {traits: [private], outside: [untrusted]}
    Grep: {traits: [private], outside: [untrusted]}
    Glob: [private]
    LS: [private]
    LSP: [private]
    BashOutput: [private]
    TaskOutput: [private]
    ListMcpResourcesTool: [private]
    ReadMcpResourceDirTool: [private]
    ReadMcpResourceTool: [private, untrusted]
    ReadNotifications: [private, untrusted]
    Write: [writes]
    Edit: [writes]
    MultiEdit: [writes]
    NotebookEdit: [writes]
    EnterWorktree: [writes]
    ExitWorktree: [writes]
    CronCreate: [writes] # its prompt may outlast the conversation
    WebFetch: {traits: [sends, untrusted], incidental: [prompt]}
    WebSearch: [sends, untrusted]
    Artifact: [writes, sends, private, untrusted]
    Projects: [writes, sends, private, untrusted]
    RemoteTrigger: [writes, sends, private, untrusted]
    Agent: []
    AskUserQuestion: []
    CronDelete: []
    CronList: []
    EnterPlanMode: []
    ExitPlanMode: []
    KillShell: []
    ListAgents: []
    OfferChromeSetup: []
    ProposeGoal: []
    ProposeSkills: []
    PushNotification: []
    RefreshMcpTools: []
    ReportFindings: []
    ScheduleWakeup: []
    SendMessage: []
    ShowOnboardingRolePicker: []
    Skill: []
    StructuredOutput: []
    Task: []
    TaskCreate: []
    TaskGet: []
    TaskList: []
    TaskStop: []
    TaskUpdate: []
    TodoWrite: []
    ToolSearch: []
    WaitForMcpServers: []
    Workflow: []
  codex: # it joins most namespaces to their tools' names, and calls exec_command Bash
    Bash: {commands: true, unseen_input: true, incidental: [description, timeout, timeout_ms, yield_time_ms]}
    apply_patch: [writes]
    view_image: {traits: [private], outside: [untrusted]}
    list_mcp_resources: [private]
    list_mcp_resource_templates: [private]
    read_mcp_resource: [private, untrusted]
    clockcurr_time: []
    clocksleep: []
    collaborationfollowup_task: []
    collaborationinterrupt_agent: []
    collaborationlist_agents: []
    collaborationsend_message: []
    collaborationspawn_agent: []
    collaborationwait_agent: []
    create_goal: []
    get_goal: []
    list_agent_models: []
    multi_agent_v1close_agent: []
    multi_agent_v1resume_agent: []
    multi_agent_v1send_input: []
    multi_agent_v1spawn_agent: []
    multi_agent_v1wait_agent: []
    request_user_input: []
    request_user_input_async: []
    spawn_agent: []
    tool_search: []
    update_goal: []
    update_plan: []
    wait: []
  gemini:
    run_shell_command: {commands: true, incidental: [description, delay_ms]}
    read_file: {traits: [private], outside: [untrusted]}
    read_many_files: {traits: [private], outside: [untrusted]}
    grep_search: {traits: [private], outside: [untrusted]}
    glob: [private]
    list_directory: [private]
    list_background_processes: [private]
    read_background_output: [private]
    list_mcp_resources: [private]
    read_mcp_resource: [private, untrusted]
    write_file: [writes]
    replace: [writes]
    web_fetch: [sends, untrusted]
    google_web_search: [sends, untrusted]
    activate_skill: []
    ask_user: []
    complete_task: []
    enter_plan_mode: []
    exit_plan_mode: []
    get_internal_docs: []
    invoke_agent: []
    tracker_add_dependency: []
    tracker_create_task: []
    tracker_get_task: []
    tracker_list_tasks: []
    tracker_update_task: []
    tracker_visualize: []
    update_topic: []
    write_todos: []
  openclaw:
    exec: {commands: true, unseen_input: true, incidental: [yieldMs, timeout, timeoutSeconds]}
    bash: {commands: true, unseen_input: true, incidental: [yieldMs, timeout, timeoutSeconds]}
    read: {traits: [private], outside: [untrusted]}
    view_image: {traits: [private], outside: [untrusted]}
    pdf: {traits: [private], outside: [untrusted]}
    ls: [private]
    memory_get: [private]
    memory_search: [private]
    conversations_list: [private]
    sessions_list: [private]
    sessions_history: [private, untrusted]
    sessions_search: [private, untrusted]
    write: [writes]
    edit: [writes]
    apply_patch: [writes]
    sessions: [writes, private]
    skill_workshop: [writes, private]
    theme: [writes]
    web_fetch: [sends, untrusted]
    web_search: [sends, untrusted]
    x_search: [sends, untrusted]
    code_execution: [sends, untrusted] # at a provider
    image_generate: [sends]
    music_generate: [sends]
    video_generate: [sends]
    tts: [sends]
    conversations_send: [writes, sends]
    process: [writes, sends, private] # it can type into a shell that exec has started
    automations: [writes, sends, private, untrusted]
    browser: [writes, sends, private, untrusted]
    canvas: [writes, sends, private, untrusted]
    computer: [writes, sends, private, untrusted]
    conversations_turn: [writes, sends, private, untrusted]
    cron: [writes, sends, private, untrusted]
    dashboard: [writes, sends, private, untrusted]
    gateway: [writes, sends, private, untrusted]
    message: [writes, sends, private, untrusted]
    nodes: [writes, sends, private, untrusted]
    openclaw: [writes, sends, private, untrusted]
    plugins: [writes, sends, private, untrusted]
    portal: [writes, sends, private, untrusted]
    screen: [writes, sends, private, untrusted]
    sessions_send: [writes, sends, private, untrusted]
    show_widget: [writes, sends, private, untrusted]
    terminal: [writes, sends, private, untrusted]
    code_mode_exec: [] # the plugin's name for an exec of JavaScript
    agents_list: []
    ask_user: []
    create_goal: []
    dismiss_task: []
    get_goal: []
    heartbeat_respond: []
    progress_card: []
    session_status: []
    sessions_spawn: []
    sessions_yield: []
    subagents: []
    suggest_task: []
    tool_call: []
    tool_describe: []
    tool_search: []
    tool_search_code: []
    update_goal: []
    wait: []
