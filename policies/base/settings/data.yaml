# Writ's default settings. `writ policy upgrade` replaces this file, so make your changes in ../../settings/data.yaml.
# A length of time is written 90s, 15m, 24h or 7d.

# The defaults grant nothing.
agents: {}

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
#   closes  work over the limit is given up, not put off
#   sum     adds up this number in params, such as arguments.amount, instead of counting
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

# An agent that has read untrusted text and private data sends nothing without a person.
flow:
  expire_after: 24h # from the last such read

# The traits of shell commands, by their first words. A command that is compound or unknown has all four.
#   outside  more traits, if it names a file outside the project
#   unless   with a word that begins so, the command is unknown
#   only     a regex that the whole command must match, or it is unknown
commands:
  looks:
    traits: [private]
    outside: [untrusted]
    prefixes: [ls, cat, head, tail, wc, grep, rg, find, diff, stat, file, du, nl, cut, jq, pwd, which, echo, date, cd,
      "true", git status, git diff, git log, git show, git blame, git ls-files, git rev-parse]
    unless: [-exec, -ok, -delete, -fprint, -fls, --pre, --hostname-bin, --output, --ext-diff]
  lists: # -o writes a file, and -O and some long flags run a program
    traits: [private]
    outside: [untrusted]
    prefixes: [sort, tree, git grep]
    only: '\S+( ([^- ]\S*|-[^-oO ]+|--))*'
  sed: # any script but a range to print can write or run
    traits: [private]
    outside: [untrusted]
    prefixes: [sed -n]
    only: 'sed -n ((\d+|\$|/[^/\\\[ ]*/),?)+p( [^- ]\S*)*'
  # These run the project's code, or its Git hooks, and what that does is out of sight.
  works:
    traits: [writes, private]
    outside: [untrusted]
    prefixes: [mkdir, touch, cp, mv, rm, rmdir, chmod, git add, git commit, git branch, git checkout, git switch,
      git restore, git stash, git merge, git reset, git rm, git mv, git tag, gofmt, golangci-lint, npx tsc, npx eslint,
      npx prettier, npx jest, npx vitest, tsc, eslint, pytest, python -m pytest, python3 -m pytest, ruff, mypy,
      cargo build, cargo check, cargo test, cargo clippy, cargo fmt]
    unless: [--config, --pastebin, --install-types]
  go: # a name with a version is sent to the module proxy
    traits: [writes, private]
    outside: [untrusted]
    prefixes: [go build, go test, go vet, go fmt, go list, go doc, go version]
    unless: [-exec, --exec, -toolexec, --toolexec, -vettool, --vettool, -ldflags, --ldflags, -versions, --versions]
    only: '[^@]*'
  scripts: # their other flags, and make's variables, can name any program to run
    traits: [writes, private]
    outside: [untrusted]
    prefixes: [make, git rebase, npm test, npm run, pnpm test, pnpm run, yarn test, yarn run]
    only: '\w+( ([^-= ][^= ]*|-[Bikw]|-j\d*|--(silent|continue|abort|skip|onto)))*|(p?npm|yarn) (test|run \w\S*) -- .*'
  fetches:
    traits: [writes, sends]
    prefixes: [git fetch, git pull, git push, go get, go mod, npm ci, npm install, pnpm install, yarn install, pip install,
      cargo add]
    unless: [--upl, --rece, --exe, -toolexec, --toolexec]

# The traits of each server's tools. A tool that is not listed has all four, and `writ mcp tools` prints a block to review.
#   writes     it changes something
#   sends      something leaves the machine, if only a URL or a query
#   private    its result may hold data that must not leave
#   untrusted  its result may hold others' text
# An entry is a list of traits, or has them under traits, beside:
#   recipients  the arguments that name whom it reaches, such as [assignee, message.cc]. In a send, an address in an
#               argument with a name like to, cc or bcc counts too, unless this is [] or not_recipients names it
#   outside     more traits, if it names a file outside the project
#   commands    true: the argument command is a shell's, whose traits are those above
tools:
  claude-code:
    Bash: {commands: true}
    Read: {traits: [private], outside: [untrusted]}
    Grep: {traits: [private], outside: [untrusted]}
    Glob: [private]
    LS: [private]
    LSP: [private]
    BashOutput: [private]
    TaskOutput: [private]
    Write: [writes]
    Edit: [writes]
    MultiEdit: [writes]
    NotebookEdit: [writes]
    WebFetch: [sends, untrusted]
    WebSearch: [sends, untrusted]
    Agent: [] # each call of a subagent is decided in its turn
    Task: []
    AskUserQuestion: []
    EnterPlanMode: []
    ExitPlanMode: []
    KillShell: []
    Skill: []
    TaskCreate: []
    TaskGet: []
    TaskList: []
    TaskStop: []
    TaskUpdate: []
    TodoWrite: []
    ToolSearch: []
  codex:
    Bash: {commands: true}
    apply_patch: [writes]
    view_image: {traits: [private], outside: [untrusted]}
    update_plan: []
  openclaw:
    exec: {commands: true}
    read: {traits: [private], outside: [untrusted]}
    write: [writes]
    edit: [writes]
    apply_patch: [writes]
    web_fetch: [sends, untrusted]
    web_search: [sends, untrusted]
