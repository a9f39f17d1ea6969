package scaffold

import (
	"os"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
)

// sharedRoutes are those that each agent in a sandbox needs, and modelRoutes each host's own.
const sharedRoutes = "npm, pypi, go, crates, maven, rubygems, github_read"

var modelRoutes = map[string]string{
	"claude-code": "anthropic, ", "codex": "openai, ", "gemini": "gemini, ", "openclaw": "anthropic, openai, gemini, ",
	"default": "",
}

// grantRoutes adds to an agent's line in the settings what it needs under `writ exec`.
func grantRoutes(agent, line string) string {
	models, found := modelRoutes[agent]
	if !found {
		return line
	}
	line = strings.Replace(line, "kinds: [tool.call]", "kinds: [http.request, tool.call]", 1)
	return strings.Replace(line, "}\n", ",\n    routes: ["+models+sharedRoutes+"]}\n", 1)
}

// A credential is a line under credentials in writ.yaml.
type credential struct {
	Origin, Scheme string // the second is the keys that say how it is sent, unless as a bearer token
	Variable       string // that has it
	Inside         string // the variable that the sandbox's programs read

	variables []string // that may have it
}

var knownCredentials = []credential{
	{Origin: "https://api.anthropic.com", Scheme: "header: x-api-key, ", Inside: "ANTHROPIC_API_KEY",
		variables: []string{"ANTHROPIC_API_KEY"}},
	{Origin: "https://api.anthropic.com", Inside: "CLAUDE_CODE_OAUTH_TOKEN",
		variables: []string{"CLAUDE_CODE_OAUTH_TOKEN"}},
	{Origin: "https://api.openai.com", Inside: "OPENAI_API_KEY", variables: []string{"OPENAI_API_KEY", "CODEX_API_KEY"}},
	{Origin: "https://generativelanguage.googleapis.com", Scheme: "header: x-goog-api-key, ", Inside: "GEMINI_API_KEY",
		variables: []string{"GEMINI_API_KEY"}},
	{Origin: "https://api.github.com", Inside: "GITHUB_TOKEN", variables: []string{"GH_TOKEN", "GITHUB_TOKEN"}},
	{Origin: "https://github.com", Scheme: "user: x-access-token, ", Inside: "GH_TOKEN",
		variables: []string{"GH_TOKEN", "GITHUB_TOKEN"}},
	{Origin: "https://registry.npmjs.org", Inside: "NPM_TOKEN", variables: []string{"NPM_TOKEN", "NODE_AUTH_TOKEN"}},
}

// KeyVariables returns the variables from which a project for coding, if it were made now, would read its secrets.
func KeyVariables() (names []string) {
	for _, c := range credentialsSet() {
		names = append(names, c.Variable)
	}
	return slices.Compact(names)
}

// credentialsSet returns one for each origin whose variable is set. Any other would keep the project from loading.
func credentialsSet() (set []credential) {
	for _, c := range knownCredentials {
		i := slices.IndexFunc(c.variables, func(name string) bool {
			return len(strings.TrimSpace(os.Getenv(name))) >= engine.ShortSecret
		})
		if i >= 0 && !slices.ContainsFunc(set, func(earlier credential) bool { return earlier.Origin == c.Origin }) {
			c.Variable = c.variables[i]
			set = append(set, c)
		}
	}
	return set
}
