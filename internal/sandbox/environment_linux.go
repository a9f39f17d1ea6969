package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
)

var (
	// Of the user's variables, these are passed on.
	passedVariables = strings.Fields(`TERM COLORTERM TERM_PROGRAM NO_COLOR LANG LANGUAGE TZ USER LOGNAME SHELL
		LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME
		PYENV_VERSION RBENV_VERSION RUSTUP_TOOLCHAIN`)
	// These are passed on if the folder that they name, or a part of it, is shown.
	toolchainVariables = strings.Fields(`GOROOT JAVA_HOME RUSTUP_HOME PYENV_ROOT RBENV_ROOT VIRTUAL_ENV CONDA_PREFIX`)

	proxyVariables = strings.Fields(`HTTP_PROXY HTTPS_PROXY ALL_PROXY`)
	caVariables    = strings.Fields(`SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO REQUESTS_CA_BUNDLE PIP_CERT
		NODE_EXTRA_CA_CERTS npm_config_cafile YARN_HTTPS_CA_FILE_PATH CARGO_HTTP_CAINFO CODEX_CA_CERTIFICATE
		AWS_CA_BUNDLE DENO_CERT BUNDLE_SSL_CA_CERT GRPC_DEFAULT_SSL_ROOTS_FILE_PATH NIX_SSL_CERT_FILE`)
)

// The agent's own servers are reached directly.
const loopback = "localhost,127.0.0.1,::1,0.0.0.0"

// environment returns the command's.
func (l *layout) environment(proxy string) []string {
	path := append([]string{filepath.Dir(Program)}, filepath.SplitList(l.getenv("PATH"))...)
	env := []string{
		"HOME=" + l.Home, "PWD=" + l.Dir, "PATH=" + strings.Join(path, ":"), "TMPDIR=/tmp",
		"NO_PROXY=" + loopback, "no_proxy=" + loopback,
		"NODE_USE_ENV_PROXY=1", // from Node 22.21 and 24 on, fetch then follows the others
	}
	for _, name := range slices.Concat(passedVariables, toolchainVariables) {
		value := l.getenv(name)
		shown := func(b mount) bool { return b.source != l.Store && (within(b.target, value) || within(value, b.target)) }
		if value != "" && (slices.Contains(passedVariables, name) || slices.ContainsFunc(l.binds, shown)) {
			env = append(env, name+"="+value)
		}
	}
	if slices.Contains(l.absent, filepath.Join(l.Dir, ".git")) { // `go build` fails on a .git that is empty
		env = append(env, "GOFLAGS=-buildvcs=false")
	}
	for _, name := range proxyVariables {
		env = append(env, name+"="+proxy, strings.ToLower(name)+"="+proxy)
	}
	for _, name := range caVariables {
		env = append(env, name+"="+certificate)
	}
	return env
}

// getenv takes the last of a name, as os/exec does.
func getenv(environ []string, name string) (value string) {
	for _, variable := range environ {
		if rest, found := strings.CutPrefix(variable, name+"="); found {
			value = rest
		}
	}
	return value
}
