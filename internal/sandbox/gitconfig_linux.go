package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

var gitConfigLine = lazyregexp.New(`^\s*(?:\[([\w-]+)(?:"(?:\\.|[^"\\])*"|[^\]"])*\])?` +
	`\s*(?:([\w-]+)\s*=\s*((?:"(?:\\.|[^"\\])*"|\\.|[^#;"\\])*))?`)

var (
	gitUnescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, "\t", `"`, "")
	gitEscaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

// gitSetting returns a line of a configuration.
func gitSetting(key, value string) string {
	return "\t" + key + ` = "` + gitEscaper.Replace(value) + "\"\n"
}

// readGitConfig returns the values in one file by section.key, in lower case and without any subsection.
func readGitConfig(file string) map[string][]string {
	values, section := map[string][]string{}, ""
	for line := range strings.Lines(readSmall(file)) {
		match := gitConfigLine.FindStringSubmatch(line)
		section = cmp.Or(match[1], section)
		if value := gitUnescaper.Replace(strings.TrimSpace(match[3])); value != "" {
			key := strings.ToLower(section + "." + match[2])
			values[key] = append(values[key], value)
		}
	}
	return values
}

// userGitConfigs returns the user's own files, of which a later one wins.
func (l *layout) userGitConfigs() []string {
	return []string{filepath.Join(l.realHome, ".config", "git", "config"), filepath.Join(l.realHome, ".gitconfig")}
}

// gitPath returns where a path in a configuration leads from a folder.
func (l *layout) gitPath(dir, path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(l.realHome, rest)
	}
	return absolute(dir, path)
}

// seedGit gives the agent's home the user's name and address, without which Git makes no commit. It also gets the
// patterns that the user ignores everywhere, without which `git add -A` would take in private files.
func (l *layout) seedGit() error {
	const ignoreFile = ".config/git/ignore"
	identity, ignore := "[user]\n", filepath.Join(l.realHome, ignoreFile)
	for _, file := range l.userGitConfigs() {
		values := readGitConfig(file)
		for _, key := range []string{"name", "email"} {
			for _, value := range values["user."+key] {
				identity += gitSetting(key, value)
			}
		}
		for _, path := range values["core.excludesfile"] {
			ignore = l.gitPath(l.Dir, path)
		}
	}
	// An agent that has worked on the user's dotfiles may have left a link to a secret there.
	if (toolchains{layout: l}).trusts(ignore) && (!isLink(ignore) || ignoreFileName.MatchString(resolve(ignore))) {
		_ = Seed(l.Store, ignoreFile, readSmall(ignore)+"\n") // it fails if the agent has put something else in the way
	}
	return Seed(l.Store, ".gitconfig", identity+withoutUpstreams)
}

// A repository's read-only configuration cannot record a branch's upstream. With these settings `git switch` does not
// try to, and `git push` needs none.
const withoutUpstreams = "[branch]\n\tautoSetupMerge = false\n[push]\n\tdefault = current\n"

var ignoreFileName = lazyregexp.New(`(?i)(ignore|exclude)[^/]*$`)

var (
	plainSection = lazyregexp.New(`^\[(\w+)( "[^"\\]*")?\]$`)
	plainValue   = lazyregexp.New(`^\s*(\w+) = ([^\\\r]*)$`)
	plainKeys    = strings.Fields(`core.repositoryformatversion core.filemode core.bare core.logallrefupdates
		core.ignorecase core.symlinks core.autocrlf extensions.objectformat extensions.refstorage user.name user.email
		remote.url remote.pushurl remote.fetch remote.tagopt branch.remote branch.merge branch.rebase pull.rebase
		init.defaultbranch submodule.active submodule.url core.sparsecheckout core.sparsecheckoutcone index.sparse`)
)

// plainConfig returns the lines of a configuration that are known to name no program, and each of the others after its
// section's heading. It keeps a work tree only if the caller allows that path.
func plainConfig(text string, allowsTree func(string) bool) (plain string, others []string) {
	var kept strings.Builder
	heading, section := "", ""
	isPlain := func(key, value string) bool {
		key = strings.ToLower(section + "." + key)
		isLiteral := !strings.ContainsAny(value, "\"#;\t\x00") && value == strings.TrimSpace(value)
		return slices.Contains(plainKeys, key) || key == "core.worktree" && isLiteral && allowsTree(value)
	}
	for line := range strings.SplitSeq(text, "\n") {
		if m := plainSection.FindStringSubmatch(line); m != nil {
			heading, section = line, m[1]
		} else if line == "" {
			continue
		} else if m := plainValue.FindStringSubmatch(line); m == nil || !isPlain(m[1], m[2]) {
			others = append(others, heading+line)
			continue
		}
		kept.WriteString(line + "\n")
	}
	return kept.String(), others
}
