package load

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

var (
	rulesPackage = lazyregexp.New(`(?m)^\x{FEFF}?[ \t]*package[ \t]+(writ(?:\.rules|\["rules"\])\S*)`)
	// What an editor, a merge or a person calls a copy that is not meant to count, and a manual that quotes rules.
	setAside = lazyregexp.New(`(?i)(\.(orig|rej|bak|backup|old|save|off|disabled|example|sample|tmp|sw[a-p]|md)~*|` +
		`~|#|^\.upgrade)$`)
)

// declaredPackage returns the package under writ.rules that a file declares, if it does and is not set aside.
func declaredPackage(fsys fs.FS, name string) string {
	if info, err := fs.Stat(fsys, name); err != nil || !info.Mode().IsRegular() || setAside.MatchString(path.Base(name)) {
		return ""
	}
	file, err := fsys.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	if match := findLine(start, "package", rulesPackage); match != nil && !strings.HasSuffix(match[1], "_test") {
		return match[1]
	}
	return ""
}

func stray(name, advice string) Finding {
	const problem = "this file has rules, and would not be loaded: "
	return Finding{File: name, Message: problem + advice + ", or end its name in .off"}
}

// straysInside refuses a file in the bundle that has rules and is not among the loaded ones, such as mine.rgeo. A
// hidden folder may hold copies of loaded packages, as an editor's history and a mounted ConfigMap do.
func straysInside(fsys fs.FS, loaded map[string]string, refused map[string]bool, refuse func(Finding) error) error {
	return fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		_, isLoaded := loaded[name]
		switch {
		case err != nil || entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".regal"):
			return fs.SkipDir
		case entry.IsDir() || isLoaded || refused[name] || isTest(name):
			return nil
		}
		declared := declaredPackage(fsys, name)
		if declared == "" {
			return nil
		}
		for _, source := range loaded {
			match := rulesPackage.FindStringSubmatch(source)
			if match != nil && match[1] == declared && strings.Contains("/"+path.Dir(name), "/.") && path.Dir(name) != "." {
				return nil
			}
		}
		return refuse(stray(name, "name it rules/NAME.rego"))
	})
}

// StrayBeside refuses a .rego file with rules that lies near the top of a project, and outside its bundle, and any
// such file under a folder named rules there. It passes over the folders of other bundles and projects.
func StrayBeside(project fs.FS, isBundle func(folder string) bool) error {
	folders := []string{"."}
	entries, _ := fs.ReadDir(project, ".") // what cannot be listed holds no rules that anyone expects to count
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() && name[0] != '.' && !has(project, name+"/writ.yaml") && !isBundle(name) {
			folders = append(folders, name, name+"/rules")
		}
	}
	for ; len(folders) > 0; folders = folders[1:] {
		entries, _ := fs.ReadDir(project, folders[0])
		for _, entry := range entries {
			name := path.Join(folders[0], entry.Name())
			inRules := strings.HasPrefix(name, "rules/")
			if inRules && entry.IsDir() && entry.Name()[0] != '.' && !isBundle(name) {
				folders = append(folders, name)
			} else if (inRules || path.Ext(name) == ".rego") && declaredPackage(project, name) != "" {
				return errors.New(stray(name, "move it into the bundle's folder rules").String())
			}
		}
	}
	return nil
}

func has(fsys fs.FS, name string) bool {
	_, err := fs.Stat(fsys, name)
	return err == nil
}
