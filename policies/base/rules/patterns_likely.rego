# Which patterns are worth running. A regex reads each character, and a plain search is fifty times as fast. These rules
# may name too many patterns, and never too few: if each named them all, the findings would be the same.
package writ.rules.patterns

# A variable is quicker to read than a rule, so the two long loops begin by making one.
_likely_credentials contains name if {
	joined := _all # regal ignore:pointless-reassignment
	some anchor, names in _anchors
	contains(joined, anchor)
	some text in input.effect.texts
	some name in names
	regex.match(_quick.credentials[name], text.folded)
}

_likely_keywords contains keyword if {
	joined := _all # regal ignore:pointless-reassignment
	some keyword, anchor in _keyword_anchors
	contains(joined, anchor)
}

_likely_words contains word if {
	some word, anchor in _word_anchors
	contains(_all, anchor)
	regex.match(_quick.words[word], _all)
}

_likely_phrases contains phrase if {
	some text in _untrusted
	some phrase, quick in _quick_phrases
	regex.match(quick, text.folded)
}

# The tables below read no input, so the engine works each out once.
_anchors[anchor] contains name if {
	some name, kind in data.writ.settings.patterns.credentials
	some anchor in object.get(kind, "anchors", [""])
}

_keyword_anchors[keyword] := _anchor(keyword) if some keyword in data.writ.settings.patterns.keywords

_word_anchors[word] := _anchor(word) if some word in data.writ.settings.patterns.words

_quick := {
	"credentials": {name: _skipping(kind.pattern, "(?im)") | some name, kind in data.writ.settings.patterns.credentials},
	"words": {word: _quick_word(word, anchor) | some word, anchor in _word_anchors},
}

_quick_phrases[phrase] := _skipping(phrase, "(?i)") if some phrase in _phrases

# Beyond ASCII a letter may have two small forms, such as σ and ς, which only a regex takes for one.
_anchor(keyword) := lower(regex.find_n(`^[[:graph:]\p{Lo}]*`, keyword, 1)[0])

_quick_word(word, anchor) := sprintf(`%s(?i)%s(?:\P{Latin}|$)`, [_literal(anchor), _literal(rest)]) if {
	rest := substring(word, count(anchor), -1)
}

# A regex skips ahead by a plain search if it begins with a literal, which (?i) prevents. Folded text has no capitals,
# so the flags can follow that literal.
_skipping(pattern, flags) := concat("", [lower(parts[1]), flags, parts[2]]) if {
	[parts] := regex.find_all_string_submatch_n(`(?s)^((?:[\w-]|\\\W)*)([^*+?{].*|)$`, pattern, 1)
} else := concat("", [flags, pattern])
