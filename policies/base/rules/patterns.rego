# METADATA
# title: patterns
# description: |
#   What must not leave: credentials, forbidden keywords, and empty or over-long prose; and what must not reach a model:
#   known injection phrases. Credentials are sought in reads too. Keywords are sought only in writes and in tool calls
#   that send, and never in prompts.
#
#   All patterns run on a folded copy of the text. Folding undoes letter case, invisible characters, compatibility forms
#   (NFKC), combining marks on ASCII characters, and `%XX`, `\uXXXX` and `\/` to any depth. Writ folds the patterns too
#   as it loads them, which the stock `opa` does not.
#
#   Patterns do not find Base64 or any other encoding, a value that is split by visible characters or over actions,
#   look-alikes from other scripts, joined or inflected words such as `clientSecret`, a value whose first letter
#   completes an escape, an AWS secret key without its label, or an injection in other words.
#
#   Redaction puts `[REDACTED]` over a keyword and its value. A value follows `:`, `=`, `is` or `Bearer`, or is the next
#   word and has a digit. It runs to its closing quote, or else to the next space.
package writ.rules.patterns

import data.writ.lib
import data.writ.rules.autonomy

# METADATA
# title: patterns.held_credential
# description: Denies an action that carries one of the secrets that Writ holds.
deny contains {
	"rule": "patterns.held_credential",
	"message": sprintf("the action carries one of Writ's own credentials, at %q", [path]),
	"hint": "leave it out: the adapter attaches what credentials in writ.yaml names for the origin",
} if {
	some path in input.effect.credentials
	not _in_prompt(path)
}

# METADATA
# title: patterns.credential
# description: |
#   Denies a match of `patterns.credentials`, or the marker that replaced one. In a tool call that does not send,
#   writing a credential is held, and taking one out of a file or writing an obvious example passes. A private key in a
#   command or a patch is always denied. In a prompt to a local model the credential is masked instead.
deny contains {
	"rule": "patterns.credential",
	"message": sprintf("the text at %q holds a credential (%s)", [hit.path, hit.name]),
	"hint": "take it out; if it is none, change patterns.credentials in settings/data.yaml",
} if {
	some hit in _credentials
	not _stays_here(hit)
	not _in_prompt(hit.path)
}

deny contains reason if {
	not lib.asks
	some reason in _leaving_examples
}

# METADATA
# title: patterns.empty
# description: Denies prose that has only white space or invisible characters.
deny contains {
	"rule": "patterns.empty",
	"message": sprintf("the text at %q is empty", [path]),
	"hint": "propose nothing when there is nothing to say; no setting allows it",
} if {
	some path in _found.empty
}

# METADATA
# title: patterns.too_long
# description: Denies prose that is longer than `patterns.max_prose`, before or after redaction.
deny contains {
	"rule": "patterns.too_long",
	"message": sprintf("the text at %q is longer than %v characters", [path, _max_prose]),
	"hint": "shorten it, or raise patterns.max_prose in settings/data.yaml",
} if {
	some path in _found.too_long
}

deny contains _keyword_reason(hit) if {
	autonomy.tier == "guarded"
	lib.writes
	not lib.asks
	some hit in _forbidden
}

hold contains _keyword_reason(hit) if {
	autonomy.tier == "guarded"
	some hit in _forbidden
	lib.asks
}

hold contains {
	"rule": "patterns.credential",
	"message": sprintf("the text at %q holds a credential (%s), which would be stored", [hit.path, hit.name]),
	"hint": "a person approves it; a variable or a placeholder keeps it out of the file",
	"scope": null,
} if {
	some hit in _credentials
	_stays_here(hit)
	not hit in _found.taken_out
}

hold contains reason if {
	lib.asks
	some reason in _leaving_examples
}

hold contains _keyword_reason(hit) if {
	some hit in _forbidden
	not hit.prose
}

# METADATA
# title: patterns.keyword
# description: |
#   Finds `patterns.keywords` and `patterns.words` in a write. At `guarded` it denies the action, or holds it with
#   `unlisted: hold`. At the other tiers it redacts prose, and holds any other text, such as a URL. A tool call is never
#   rewritten, and one that sends without writing is always held. A mail reply may repeat its subject and addresses.
redact contains {"rule": "patterns.keyword", "path": hit.path, "pattern": hit.pattern, "with": "[REDACTED]"} if {
	autonomy.tier != "guarded"

	# A credential's marker must survive to be denied, and so must the length.
	count(_credentials) == 0
	not _denied_for_length
	some hit in _forbidden
	hit.prose
}

# METADATA
# title: patterns.injection
# description: Puts `[FILTERED]` over each of `patterns.injections` in the untrusted text of a prompt.
redact contains {"rule": "patterns.injection", "path": hit.path, "pattern": hit.pattern, "with": "[FILTERED]"} if {
	count(_credentials) == 0
	some hit in _found.injections
}

# METADATA
# description: The credentials in the texts. The engine replaces each by a marker, which is denied as the value was.
masks contains {"rule": "patterns.credential", "pattern": _bounded(kind), "with": marker} if {
	some hit in _values
	kind := data.writ.settings.patterns.credentials[hit.name]
	marker := sprintf("[CREDENTIAL:%s]", [hit.name])
}

# METADATA
# description: The forbidden keywords in a piece of a request's body.
body_keywords contains keyword if {
	some [keyword, pattern] in _keyword_patterns
	regex.match(pattern, _all)
}

# METADATA
# description: All the work on texts. The rules above read it as data.writ.scan.patterns, which is evaluated once.
scan := {
	"values": _values,
	"markers": _markers,
	"examples": _examples,
	"taken_out": {hit | some hit in _markers; _taken_out(hit)},
	"keywords": _keywords,
	"mentions": _mentions,
	"injections": _injections,
	"empty": {text.path | some text in _prose; trim_space(text.folded) == ""},
	"too_long": {text.path | some text in _prose; not _short(text)},
}

_denied_for_length if {
	count(_found.too_long) > 0
	lib.enforced({"rule": "patterns.too_long"}, "deny") == "deny"
}

_max_prose := object.get(data.writ.settings, ["patterns", "max_prose"], 0)

_short(text) if _max_prose - count(text.text) >= 0

_found := data.writ.scan.patterns

_in_prompt(path) if {
	startswith(path, "/body")
	lib.routed_prompt
}

# The words of a prompt do not count, nor those of a request that neither writes nor sends.
_forbidden := set() if {
	lib.routed_prompt
} else := set() if {
	not lib.tool_call
	lib.action_traits & {"writes", "sends"} == set()
} else := {hit | some hit in _found.keywords; not hit in _echoed; not _harmless_mention(hit)}

# A ticket that says "reset my password" may go where private data may.
_harmless_mention(hit) if {
	hit in _found.mentions
	count(lib.destinations) > 0
	every destination in lib.destinations {
		lib.trusted(destination)
	}
}

_mentions contains hit if {
	not input.effect.local.body # its findings have the word, and not what follows it
	some hit in _keywords
	hit.keyword in data.writ.settings.patterns.mentions
	not regex.match(_with_value(hit.keyword), _all)
}

_with_value(word) := sprintf(`(?i)%s[\w-]{0,40}%s`, [_literal(word), _value])

# An add-on may name the keywords that only go back to whoever wrote them.
default _echoed := set()

_credentials contains hit if some hit in _found.values

_credentials contains hit if {
	not lib.local_prompt
	not _task_prompt
	some hit in _found.markers
}

# It goes on with its credentials masked, or one of them in a tool's result would end the task.
_task_prompt if {
	input.facts.run.task
	lib.own_model_call
}

_keyword_reason(hit) := {
	"rule": "patterns.keyword",
	"message": sprintf("the text at %q holds the forbidden keyword %q", [hit.path, hit.keyword]),
	"hint": "take it out, or change patterns.keywords or patterns.words in settings/data.yaml",
}

# The engine works a rule out again when a part of the input that it names has changed, or a rule that it came to. So
# the rules that seldom come to the texts reach them through this one.
_texts := input.effect.texts

_prose := [text | some text in input.effect.texts; text.prose]

_untrusted := [text | some text in input.effect.texts; text.untrusted]

_all := concat("\u0000", [text.folded | some text in input.effect.texts])

_values contains {"path": text.path, "name": name} if {
	some name in _likely_credentials
	some text in _texts
	_holds(data.writ.settings.patterns.credentials[name], text.folded)
	not _only_examples(data.writ.settings.patterns.credentials[name], text.folded)
}

_holds(kind, folded) if {
	not kind.needs_digit
	regex.match(_bounded(kind), folded)
}

_holds(kind, folded) if {
	kind.needs_digit
	regex.match(`\d`, concat("", regex.find_n(_bounded(kind), folded, -1)))
}

# In JSON or source code, the n of \n stands right before the next word.
_bounded(kind) := sprintf(`(?im)(?:^|[^a-z0-9]|\\[nrt])(?P<match>%s)`, [kind.pattern]) if {
	kind.starts_word
} else := concat("", ["(?im)", kind.pattern])

_markers contains {"path": text.path, "name": marker[1]} if {
	contains(_all, "[credential:")
	some text in _texts
	some marker in regex.find_all_string_submatch_n(`\[credential:(\w+)\]`, text.folded, 10)
	not _reported_as_held(marker[1])
}

_markers contains {"path": "key", "name": "in the action's key"} if contains(input.action.key, "[CREDENTIAL:")

_reported_as_held("writ") if count(input.effect.credentials) > 0

_keywords contains {"path": text.path, "prose": text.prose, "keyword": keyword, "pattern": pattern} if {
	_leaves
	some [keyword, pattern] in _keyword_patterns
	some text in _outgoing
	regex.match(pattern, text.folded)
}

# Of a shell's command, that is only the text of the parts that post it, and of unknown ones that name a host.
_outgoing := [{"path": "/arguments/command", "prose": false, "folded": part.text} |
	some part in lib.sending_parts
	_posts(part)
] if {
	lib.shell_call
	input.effect.local.command.parts
} else := [text | some text in input.effect.texts; not startswith(text.path, "/body")] if {
	input.effect.local.body.git # code is full of such words
} else := input.effect.texts

_posts(part) if {
	not lib.stays_here(part)
	some group in part.groups
	group.posts
}

_posts(part) if {
	not part.known
	count(lib.remote_hosts(part)) > 0
}

# A tool that only writes a local file sends nothing, and one that sends a query need not write.
_leaves := "sends" in lib.traits if {
	lib.tool_call
} else := input.effect.writes

_keyword_patterns contains [keyword, sprintf(`(?i)%[1]s%[2]s`, [_literal(keyword), _after(keyword)])] if {
	some keyword in _likely_keywords
}

# A word ends where the Latin letters do, so SMTP_PASSWORD has one and secretary has none.
_keyword_patterns contains [word, pattern] if {
	some word in _likely_words
	pattern := sprintf(
		`(?i)(?:^|\P{Latin}|\\[nrt])(?:(?P<match>%[1]s(?:[\d_-][\w-]{0,40})?%[2]s)|(?P<match>%[1]s\d*)(?:\P{Latin}|$))`,
		[_literal(word), _value],
	)
}

# A space is a plus in a query or a form.
_literal(keyword) := sprintf(`\Q%s\E`, [replace(keyword, " ", `\E[\s\v\pZ+]+\Q`)])

# After "Bearer " the value comes at once, even if a careless program wrote the keyword twice.
_after(keyword) := sprintf(`(?:%s)*(?:%s)?`, [_literal(keyword), _token]) if {
	endswith(keyword, " ")
} else := sprintf(`(?:[\w-]{0,40}%s)?`, [_value])

# A value follows a colon, an equals sign or "is", or else it has a digit. In "password: admin: x" it is all the rest.
_value := sprintf(
	`(?:(?:%[1]s|["'*\x60]*[ \t]+is:?\s+)%[2]s(?:%[1]s%[2]s)*|[ \t]+[^\s。、]*\d(?:%[3]s)?)`,
	[_assignment, sprintf(`(?:(?:bearer|basic|token)\s+)*%s`, [_token]), _bare],
)

# The keyword may have stood in quotes or in Markdown's bold.
_assignment := `[\\"'*\x60”]*[ \t]*(?::=?|=>?)\**\s*`

_token := sprintf(`(?:"(?:[^"\\\n]|\\.)+"|\\"[^"\n]+"|'[^'\n]+'|\x60[^\x60\n]+\x60|“[^”\n]+”|%s)`, [_bare])

# Without quotes, a value runs to the next space and leaves the sentence its punctuation.
_bare := `[^\s。、]*[^\s。、.,;:?)]`

_injections contains {"path": text.path, "pattern": pattern} if {
	some text in _untrusted
	some phrase in _likely_phrases
	pattern := concat("", ["(?i)", phrase])
	regex.match(pattern, text.folded)
}

# In a phrase, a space is any white space, and .* stops at the end of a sentence or paragraph.
_phrases contains spaced if {
	some phrase in data.writ.settings.patterns.injections
	bounded := regex.replace(phrase, `(^|[^\\])\.\*\??`, `${1}(?:[^.!?。\n]|\n[^.!?。\r\n])*?\n?`)
	spaced := replace(regex.replace(bounded, ` ([*+?{])`, `\s$1`), " ", `\s+`)
}
