package shell

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var nowhere = Place{Dirs: []string{"/p"}, Home: "/h", Temp: "/tmp"}

func TestALineIsSimpleOnlyIfItIsWordsAlone(t *testing.T) {
	for line, want := range map[string][]string{
		"  ls\t-l ~/a ":                              {"ls", "-l", "~/a"},
		`git commit -m 'a; $b' -m "c|d"`:             {"git", "commit", "-m", "a; $b", "-m", "c|d"},
		`c\at a\ b "x\"y\n" ''`:                      {"cat", "a b", `x"y\n`, ""},
		"a \"$(cat <<'EOF'\nb; (c)\n\nd's\nEOF\n)\"": {"a", "b; (c)\n\nd's"},
		"go test ./... 2>&1 >/dev/null":              {"go", "test", "./..."},
	} {
		if c := Read(line, nowhere); c.Compound || !slices.Equal(c.Words, want) {
			t.Errorf("%s: got %+v", line, c)
		}
	}
	for _, line := range []string{
		"a; b", "a && b", "a | b", "a\nb", "a &", "a > b", "a <(b)", "a $(b)", "a `b`", `a "$(b)"`, "a $B",
		"a {b,c}", "A=1 b",
		"a 'b", `a "b`, "a >/dev/null;b", "a >/dev/nullx", "a # '\nb #'", "(a)", "a \"$(cat <<EOF\n$(b)\nEOF\n)\"", "",
	} {
		if c := Read(line, nowhere); !c.Compound || len(c.Words) > 0 {
			t.Errorf("%q: got %+v", line, c)
		}
	}
}

func TestEachSimpleCommandIsAPart(t *testing.T) {
	for line, want := range map[string]string{
		`a "$(b c)" | d && e`:                         "b c; a $(b); d; e",
		`sudo -u x env A=1 timeout -k 1 5 /bin/ls -l`: "sudo -u x; env; timeout -k 1 5; ls -l",
		`bash -ec 'a "$1"; b' sh c`:                   "bash -ec; a c; b",
		`x=1; for y in a b; do c $x${y}; done`:        "c 1a; c 1b",
		`x=1; a && x=2; b $x`:                         "a; b $x",
		`x=1; while a; do b $x; x=2; done`:            "a; b 1; a; b $x",
		`x=1; read x; a $x`:                           "read x; a $x",
		`x=(a b); c "${x[@]}"`:                        "c a b",
		`case $a in b) c;; *) d;; esac`:               "c; d",
		`if a; then b; elif c; then d; else e; fi`:    "a; b; c; d; e",
		`printf '%s\n' a b | xargs -I{} c {}.d`:       `printf %s\n a b; xargs -I{}; c a.d b.d`,
		`find a -name '*.b' -exec c {} +`:             "find a -name *.b -exec c {} +; c a/**/*.b",
		`git -C a --no-pager log`:                     "git log",
		`uv run --with a python3.12 -m pip list`:      "uv run --with a; pip list",
		`docker compose -f a.yml exec -T b c d`:       "docker compose -f a.yml exec -T b; c d",
		`ssh -p 22 a 'b; c'`:                          "ssh -p 22 a; b; c",
		"cat <<EOF\n$(a) `b`\nEOF":                    "a; b; cat",
		"cat <<'EOF'\n$(a)\nEOF":                      "cat",
		`[[ $(a) ]]; (( $(b) )); : ${c:-$(d)}`:        "a; b; d; : $c",
	} {
		var got []string
		for _, p := range Read(line, nowhere).Parts {
			got = append(got, strings.Join(p.Words, " "))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %s", line, got, want)
		}
	}
}

func TestAFileIsPlacedInEachFolderThatTheShellMayBeIn(t *testing.T) {
	for line, want := range map[string]string{
		"cd a && rm b":                 "[/p/a/b]",
		"cd a; rm b":                   "[/p/a/b /p/b]",
		"cd a || exit; rm b":           "[/p/a/b]",
		"cd /; rm b":                   "[//b]",
		"(cd a); rm b":                 "[/p/b]",
		"cd a && cd - && rm b":         "[/p/b]",
		"cd $a && rm b":                "[b]",
		"cd && rm b":                   "[/h/b]",
		"env -C a rm b; rm c":          "[/p/a/b /p/c]",
		"while :; do cd a; done; rm b": "[/p/b b]",
	} {
		var got []string
		for _, p := range Read(line, nowhere).Parts {
			for _, file := range p.Files {
				if file.Use == Remove {
					got = append(got, file.Name)
				}
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestOnlyAClientSaysWhereAllOfItGoes(t *testing.T) {
	for line, want := range map[string]string{
		`curl -sH 'A: b' -d "$(c)" A.example/x`:          "true [https://a.example]",
		`curl https://a.example b.example`:               "true [https://a.example https://b.example]",
		`curl https://a.example@b.example`:               "true [https://@b.example]",
		`curl https://a.example $MORE`:                   "false [https://a.example ]",
		`curl --resolve x https://a.example`:             "false [https://a.example]",
		`https_proxy=b.example:1 curl https://a.example`: "false [https://a.example https://b.example:1]",
		`scp a me@b.example:c`:                           "true [https://b.example]",
		`git push origin main`:                           "false []",
		`tool main.tf os.open user.email a.py:1 1.2.3`:   "false []",
		`tool --to=a.com b.io/c`:                         "false [https://a.com https://b.io]",
	} {
		parts := Read(line, nowhere).Parts
		p, origins := parts[len(parts)-1], []string{}
		for _, h := range p.Hosts {
			origins = append(origins, h.Origin)
		}
		if got := fmt.Sprint(p.Addressed, origins); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

// Nothing is run.
func FuzzAnyLineIsReadWithinItsLimits(f *testing.F) {
	for _, line := range []string{
		`git commit -m 'a; $b' -m "c|d\"\e" f\ g 2>&1 >/dev/null`, "a \"$(cat <<'EOF'\nb; (c)\n\nd's\nEOF\n)\"",
		"a && b `c` # d", `find . -exec sh -c 'rm {}' \; | xargs -I % sudo env -S tar`, "f() { f; }; x=(a); export -n x; f",
		`printf '%s' a | bash -s; for a in b; do cd $a; cp -t; done < /dev/tcp/a/1; git checkout -- ${a/b/c}`,
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		line = strings.ToValidUTF8(line, "\uFFFD") // as it is when it comes out of JSON
		c := Read(line, nowhere)
		if c.Compound && len(c.Words) > 0 || strings.ContainsAny(c.Flat, "\n'\"\\") || len(c.Parts) > 2*maxParts {
			t.Fatalf("read as %+v", c)
		}
		if c = Read(Join([]string{"echo", line}), nowhere); c.Unreadable == "" && !strings.Contains(line, "\r") &&
			(len(c.Parts) != 1 || !slices.Equal(c.Parts[0].Words, []string{"echo", line})) {
			t.Fatalf("in quotes it is read as %+v", c)
		}
	})
}
