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

// gitIdentity returns a configuration with the user's name and address, without which Git makes no commit.
func gitIdentity(home string) string {
	text := ""
	for _, file := range []string{filepath.Join(home, ".config", "git", "config"), filepath.Join(home, ".gitconfig")} {
		values := readGitConfig(file)
		for _, key := range []string{"name", "email"} {
			for _, value := range values["user."+key] {
				text += gitSetting(key, value)
			}
		}
	}
	return "[user]\n" + text
}

var (
	workTreeLine = lazyregexp.New(`\n\tworktree = .*`)
	plainSection = lazyregexp.New(`^\[(\w+)( "[^"\\]*")?\]$`)
	plainValue   = lazyregexp.New(`^\s*(\w+) = [^\\\r]*$`)
	plainKeys    = strings.Fields(`core.repositoryformatversion core.filemode core.bare core.logallrefupdates
		core.ignorecase core.symlinks core.autocrlf extensions.objectformat extensions.refstorage user.name user.email
		remote.url remote.pushurl remote.fetch remote.tagopt branch.remote branch.merge branch.rebase pull.rebase
		init.defaultbranch submodule.active submodule.url`)
)

// plainConfig returns the lines of a configuration that are known to name no program.
func plainConfig(text string) string {
	var kept strings.Builder
	section := ""
	for line := range strings.SplitSeq(text, "\n") {
		if m := plainSection.FindStringSubmatch(line); m != nil {
			section = m[1]
		} else if m := plainValue.FindStringSubmatch(line); m == nil ||
			!slices.Contains(plainKeys, strings.ToLower(section+"."+m[1])) {
			continue
		}
		kept.WriteString(line + "\n")
	}
	return kept.String()
}
