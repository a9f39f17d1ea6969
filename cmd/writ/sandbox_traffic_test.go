//go:build sandbox && linux

package main

import (
	"fmt"
	"net/http"
	"net/http/cgi" //nolint:gosec // it serves the test's own repository
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/writ-engine/writ/internal/testkit/hosttest"
)

func TestSandboxCarriesRealTraffic(t *testing.T) {
	stories := map[string]func(*box){"git": clonesAndPushes, "clients": servesEachClient, "limit": keepsALimitAcrossAKill}
	for _, name := range hosttest.Names {
		stories[name] = func(b *box) { finishesATask(b, name) }
	}
	inOwnNetwork(t, stories)
}

// signed lets only those requests through that have the real credential.
func signed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if user+":"+password != "ana:"+realToken && r.Header.Get("Authorization") != "Bearer "+realToken {
			http.Error(w, "no credential", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func finishesATask(b *box, name string) {
	h := hosttest.New(b.t, name)
	origin := b.serve(signed(h.Model))
	key := map[string]string{
		"claude-code": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY",
	}[name]
	b.configure(fmt.Sprintf(`
agents: {%s: {kinds: [http.request, tool.call], must_earn: false, routes: [mine]}}
routes: {mine: {origin: %q, methods: [GET, HEAD, POST], traits: [model]}}`, name, origin), fmt.Sprintf(`
agents: {%s: {autonomy: guarded}}
credentials: [{origin: %q, secret_env: TOKEN, sandbox_env: %s}]`, name, origin, key))
	b.onPath(filepath.Dir(h.Program))
	b.outside("git init -q")

	// The host is found on the PATH, and gets only what points it to the model. Writ keeps Claude Code from calling home.
	command := []string{"exec", "--", "env"}
	for _, variable := range h.Env[3:] {
		if !strings.HasSuffix(variable, "=dummy") && (name != "claude-code" || !strings.Contains(variable, "DISABLE_")) {
			command = append(command, strings.Replace(variable, h.URL, origin, 1))
		}
	}
	if name == "codex" {
		h.Flags = append(h.Flags, "-c", "model_provider=mock", "-c", "analytics.enabled=false",
			"-c", "features={apps=false, plugins=false, daemon_auto_start=false, daemon_updates=false}", "-c",
			`model_providers.mock={name="mock", base_url="`+origin+`/v1", wire_api="responses", requires_openai_auth=true}`)
	}
	command = append(command, filepath.Base(h.Program))

	h.Script(h.Shell("touch made.txt"), h.Shell("writ approvals approve abc"))
	out := b.exits(0, "writ", slices.Concat(command, h.Args(false))...)
	if b.wantIn(out, "writ: "+name+": ", "allowed  "+origin); name == "claude-code" {
		b.wantIn(out, "0 held, 1 denied")
	}
	if told := h.Results(); len(told) != 2 || !strings.Contains(told[1], "grants.operator_command") {
		b.t.Fatalf("the model was told %q:\n%s", told, out)
	}
	h.Script(h.Shell("cp made.txt again.txt"))
	b.exits(0, "writ", slices.Concat(command, h.Args(true))...)
	b.outside("test -e again.txt")

	var calls []string
	for _, r := range b.lines("log") {
		if r.Agent != name || r.Run != "/sandbox"+b.work {
			b.t.Errorf("the record has %+v", r)
		} else if r.Kind == "tool.call" {
			calls = append(calls, r.Verdict+" "+r.Outcome)
		}
	}
	if want := []string{"allow done", "deny ", "allow done"}; !slices.Equal(calls, want) {
		b.t.Errorf("the calls came to %q, want %q", calls, want)
	}
}

func clonesAndPushes(b *box) {
	b.outside(`git init -q --bare -b main ../repo.git; git -C ../repo.git config http.receivepack true
		git clone -q ../repo.git ../seed; git -C ../seed commit -qm one --allow-empty
		git -C ../seed push -q origin HEAD:main`)
	origin := b.serve(signed(&cgi.Handler{
		Path: "/usr/bin/git", Args: []string{"http-backend"}, Dir: b.home,
		Env: []string{"GIT_PROJECT_ROOT=" + b.home, "GIT_HTTP_EXPORT_ALL=1"},
	}))
	b.configure(fmt.Sprintf(`
agents: {default: {kinds: [http.request], must_earn: false, routes: [read, push]}}
routes:
  read:
    - {origin: %q, methods: [GET], query: [service], traits: [untrusted]}
    - {origin: %[1]q, methods: [POST], paths: ["/*/git-upload-pack"], traits: [untrusted]}
  push: {origin: %[1]q, methods: [POST, DELETE], paths: ["/*/git-receive-pack", /a], traits: [writes, sends]}`, origin),
		fmt.Sprintf("agents: {default: {autonomy: guarded}}\ncredentials: [{origin: %q, user: ana, secret_env: TOKEN}]",
			origin))

	out := b.inside("git clone -q "+origin+"/repo.git; cd repo; git commit -qm two --allow-empty; no git push",
		"--wait", "0")
	b.wantIn(out, "1 held", "flow.send", fmt.Sprintf("to allow: add %q to flow.trusted", origin))
	b.operator("approvals", "reject", b.lines("approvals", "list")[0].ID)

	// The marks have outlived the first sandbox.
	_, wait := b.meanwhile("cd repo; git commit -qm three --allow-empty; git push")
	var holds []recorded
	b.await("the hold", func() bool { holds = b.lines("approvals", "list"); return len(holds) > 0 })
	b.outside("test $(git -C ../repo.git log -1 --format=%s) = one")
	b.operator("approvals", "approve", holds[0].ID)
	b.wantIn(wait(), "writ approvals show "+holds[0].ID)
	b.outside("test $(git -C ../repo.git log -1 --format=%s) = three")

	// Git sends commits that are alike as deltas.
	settings := filepath.Join(b.project, "policies/settings/data.yaml")
	b.outside(fmt.Sprintf(`printf '\nflow: {trusted: [%q]}' >> %s`, origin, settings))
	out = b.inside(`cd repo; for i in $(seq 9); do git commit -qm "$(seq -s, 200) $i" --allow-empty; done; git push -q
		git rev-parse HEAD > ../pushed; git commit -qm other --amend --allow-empty; curl -s -X DELETE `+origin+`/a
		no git push -qf`, "--wait", "0")
	b.wantIn(out, "2 held", "harm.destroys", "may overwrite commits",
		" --config '"+b.project+"/writ.yaml'`, make the same request")
	b.outside("git -C ../repo.git rev-parse HEAD | diff pushed -")
}

func servesEachClient(b *box) {
	site := filepath.Join(b.home, "site")
	origin := b.serve(signed(http.FileServer(http.Dir(site))))
	named := strings.Replace(origin, outsideAddress.String(), "localhost", 1) // behind a proxy, npm trusts no address
	for name, text := range map[string]string{
		"site/hello": "hello",
		"site/tiny": `{"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "tiny",
			"version": "1.0.0", "dist": {"tarball": "` + named + `/tiny.tgz"}}}}`,
		"package/package.json":                 `{"name": "tiny", "version": "1.0.0"}`,
		"site/example.com/tiny/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
		"site/example.com/tiny/@v/v1.0.0.mod":  "module example.com/tiny\n",
		"example.com/tiny@v1.0.0/go.mod":       "module example.com/tiny\n",
		"tiny-1.dist-info/METADATA":            "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n",
		"tiny-1.dist-info/WHEEL":               "Wheel-Version: 1.0\n",
		"work/go.mod":                          "module work\nrequire example.com/tiny v1.0.0\n",
		"work/package.json":                    "{}",
	} {
		b.write("../"+name, text)
	}
	b.outside(`cd; tar czf site/tiny.tgz package; python3 -m zipfile -c site/tiny-1-py3-none-any.whl tiny-1.dist-info
		python3 -c 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], "w").write(sys.argv[2])' \
			site/example.com/tiny/@v/v1.0.0.zip example.com/tiny@v1.0.0/go.mod`)
	b.configure(fmt.Sprintf(`
agents: {default: {kinds: [http.request], routes: [site]}}
routes:
  site:
    - {origin: %q, methods: [GET], query: [], traits: [untrusted]}
    - {origin: %q, methods: [GET], query: [], traits: [untrusted]}`, origin, named),
		fmt.Sprintf("credentials: [{origin: %q, secret_env: TOKEN}, {origin: %q, secret_env: TOKEN}]", origin, named))
	unlisted := fmt.Sprintf("http://%s:1", outsideAddress)
	out := b.inside(fmt.Sprintf(`
		test "$(curl -fsS %s/hello)" = hello
		test "$(curl -fsS --http1.0 %[1]s/hello)" = hello; test "$(curl -fsS --http1.0 -H Host: %[1]s/hello)" = hello
		python3 -c 'import urllib.request; assert urllib.request.urlopen("%[1]s/hello").read() == b"hello"'
		python3 -m pip download -q --no-index --disable-pip-version-check %[1]s/tiny-1-py3-none-any.whl
		NO_PROXY= no_proxy= npm install --registry %[3]s --no-audit --no-update-notifier --fetch-retries 0 tiny
		test -e node_modules/tiny/package.json
		GOPROXY=%[1]s GOSUMDB=off GOFLAGS=-modcacherw go mod download example.com/tiny; test -e ~/go/pkg/mod/example.com
		curl -s %[2]s/ | grep domains.origin`, origin, unlisted, named))
	b.wantIn(out, "0 held, 1 denied", "/package.json: ",
		fmt.Sprintf("to allow: add %q to agents.default.origins", unlisted))
}

func keepsALimitAcrossAKill(b *box) {
	var arrived atomic.Int64
	var writ atomic.Pointer[os.Process]
	origin := b.serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if arrived.Add(1) == 10 {
			_ = writ.Load().Kill() // the test sees whether it was
		}
	}))
	b.configure(fmt.Sprintf(`
agents: {default: {kinds: [http.request], routes: [site]}}
routes: {site: {origin: %q, methods: [GET], query: [], traits: []}}
limits: {reads: {kinds: [http.request], per: agent, max: 50, window: 24h}}`, origin), "")
	flood := "curl -s --parallel --parallel-max 20 -w '%{http_code}\n' '" + origin + "/[1-200]'"
	cmd, _ := b.meanwhile(flood + "; sleep 600")
	writ.Store(cmd.Process)
	if err := cmd.Wait(); err == nil || arrived.Load() < 10 {
		b.t.Fatalf("%v, after %d requests", err, arrived.Load())
	}
	b.wantIn(b.inside(flood), "429\n", "to allow: raise limits.reads.max")
	if n := arrived.Load(); n > 50 || n < 30 { // those that were in flight are charged, and lost
		b.t.Errorf("%d requests arrived", n)
	}
	b.operator("log", "verify")
}
