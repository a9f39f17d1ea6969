package writ.settings_test

_defaults := {
	"holds": {"expire_after": "1h", "max_pending": 3},
	"limits": {"a": {"max": 1, "closes": true}, "b": {"max": 2}},
	"tools": {"box": {"read": {"traits": ["private"], "outside": ["untrusted"]}, "list": []}},
	"mail": {"internal": ["a.example"]},
	"patterns": {"words": ["password", "secret"]},
	"commands": {"looks": {"prefixes": ["ls"], "unless": ["-exec"]}},
}

_merged(own) := result if {
	result := data.writ.settings with data.base.settings as _defaults with data.settings as own
}

test_the_settings_are_laid_over_the_defaults[name] if {
	some name, [own, path, want] in {
		"nothing": [{}, [], _defaults],
		"maps merge": [{"holds": {"max_pending": 9}}, ["holds"], {"expire_after": "1h", "max_pending": 9}],
		"a limit is whole": [{"limits": {"a": {"max": 5}}}, ["limits"], {"a": {"max": 5}, "b": {"max": 2}}],
		"a tool is whole": [
			{"tools": {"box": {"read": {"traits": []}}}},
			["tools", "box"], {"read": {"traits": []}, "list": []},
		],
		"a list replaces": [{"mail": {"internal": []}}, ["mail", "internal"], []],
		"words add": [{"patterns": {"words": ["pin", "secret"]}}, ["patterns", "words"], ["password", "secret", "pin"]],
		"unless adds": [{"commands": {"looks": {"unless": ["-o"]}}}, ["commands", "looks", "unless"], ["-exec", "-o"]],
		"without": [{"without": {"patterns": {"words": ["secret"]}}}, ["patterns", "words"], ["password"]],
		"null removes": [{"limits": {"a": null}}, ["limits"], {"b": {"max": 2}}],
		"null removes a group": [{"commands": {"looks": null}}, ["commands"], {}],
		"null empties a list": [{"patterns": {"words": null}}, ["patterns", "words"], []],
		"a word is no list": [{"patterns": {"words": "pin"}}, ["patterns", "words"], "pin"],
		"custom is as written": [{"custom": {"a": null}}, ["custom"], {"a": null}],
	}
	walk(_merged(own), [path, want])
}
