// Package docs_test keeps the manual short, and every reference to it alive.
package docs_test

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	repository = os.DirFS("..")

	fenced  = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	code    = regexp.MustCompile("`[^`]*`")
	link    = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)|(?m)^\[[^]]+\]: +(\S+)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	dropped = regexp.MustCompile(`[^\pL\pN _-]`)

	testFunc = regexp.MustCompile(`\nfunc ((?:Test|Fuzz)\w+)`)
	testName = regexp.MustCompile("`((?:Test|Fuzz)\\w+)`")

	// Tests make up other paths under docs, so a page must end in .md, and anything else be in a known folder.
	docsPath = regexp.MustCompile(`(?:^|[^\w/]|\.\./|writ/)(docs/(?:[\w/-]+\.md(?:#[\w-]+)?|openapi\.yaml|` +
		`(?:examples|images|reference)(?:[\w./-]*\w)?))`)
)

// textFiles returns the text of each file in the repository, by its path.
func textFiles(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "node_modules", "dist"}, entry.Name()) {
			return fs.SkipDir
		} else if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(repository, name)
		if !bytes.Contains(text, []byte{0}) {
			files[name] = string(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// leads reports whether a file is there, and has the heading that its anchor names, in GitHub's spelling.
func leads(files map[string]string, target string) bool {
	file, anchor, _ := strings.Cut(target, "#")
	if _, err := fs.Stat(repository, file); err != nil || anchor == "" {
		return err == nil
	}
	return slices.ContainsFunc(heading.FindAllStringSubmatch(fenced.ReplaceAllString(files[file], ""), -1),
		func(h []string) bool {
			return anchor == strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
		})
}

// links returns what a Markdown file links to within the repository, as paths from the top.
func links(name, text string) (targets []string) {
	for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(fenced.ReplaceAllString(text, ""), ""), -1) {
		switch target := match[1] + match[2]; {
		case strings.HasPrefix(target, "#"):
			targets = append(targets, name+target)
		case !strings.Contains(target, ":"):
			targets = append(targets, path.Join(path.Dir(name), target))
		}
	}
	return targets
}

func TestNoLinkIsDead(t *testing.T) {
	files := textFiles(t)
	for name, text := range files {
		if path.Ext(name) != ".md" {
			continue
		}
		for _, target := range links(name, text) {
			if !leads(files, target) {
				t.Errorf("%s links to %s, which is not there", name, target)
			}
		}
	}
}

func TestEachPathIntoTheDocsIsThere(t *testing.T) {
	files := textFiles(t)
	for name, text := range files {
		for _, match := range docsPath.FindAllStringSubmatch(text, -1) {
			if !leads(files, match[1]) {
				t.Errorf("%s names %s, which is not there", name, match[1])
			}
		}
	}
}

func TestEachTestThatTheEvidenceNamesIsThere(t *testing.T) {
	files, defined := textFiles(t), map[string]bool{}
	for _, text := range files {
		for _, match := range testFunc.FindAllStringSubmatch(text, -1) {
			defined[match[1]] = true
		}
	}
	for _, match := range testName.FindAllStringSubmatch(files["docs/evidence.md"], -1) {
		if !defined[match[1]] {
			t.Errorf("docs/evidence.md names %s, which is not there", match[1])
		}
	}
}

func TestTheREADMELeadsToEachPage(t *testing.T) {
	files := textFiles(t)
	listed := links("README.md", files["README.md"])
	for name := range files {
		if strings.HasPrefix(name, "docs/") && path.Ext(name) == ".md" && !slices.Contains(listed, name) {
			t.Errorf("the README has no link to %s", name)
		}
	}
}

// The reference does not count, and a test in cmd/writ checks that all of it is generated.
func TestTheManualIsShort(t *testing.T) {
	const maxPages, maxWords = 20, 30_000
	pages, words := 0, 0
	for name, text := range textFiles(t) {
		written := strings.HasPrefix(name, "docs/") && !strings.HasPrefix(name, "docs/reference/")
		if name == "README.md" || written && path.Ext(name) == ".md" {
			pages, words = pages+1, words+len(strings.Fields(text))
		}
	}
	if pages > maxPages || words > maxWords {
		t.Errorf("the manual has %d pages and %d words, and may have %d and %d", pages, words, maxPages, maxWords)
	}
}
