package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A Use is what a command does to a file.
type Use string

// The uses.
const (
	Mention  Use = "mention" // it may do anything, or the word may be no file at all
	List     Use = "list"    // it sees no more than the name and size
	ReadFrom Use = "read"
	Write    Use = "write"
	Move     Use = "move" // it takes the file away, to the part's other files
	Remove   Use = "remove"
	Discard  Use = "discard" // Git puts it back as it was
	Run      Use = "run"
)

// A File is one that a part names. It may have wildcards.
type File struct {
	Name      string // absolute, if Known
	Known     bool   // it is on this machine, and the folder that it starts from is known
	Use       Use
	Recursive bool // if it is a folder, so is all in it
	Loose     bool // it is only a piece of a word, or a string in a script
	Replaces  bool // what it held before the write is gone
}

type named struct {
	word
	use                        Use
	recursive, loose, replaces bool
}

// place returns each name in each folder that the shell may be in. Of what runs elsewhere, only a removal counts.
func place(names []named, s state, f frame) (files []File) {
	for _, n := range names {
		if n.text == "" || n.text == "-" || n.text == pipeName || f.elsewhere && n.use != Remove && n.use != Discard {
			continue
		}
		for _, dir := range s.dirs {
			file := File{Name: absolute(dir, n.word), Known: true, Use: n.use, Recursive: n.recursive, Loose: n.loose}
			file.Replaces = n.replaces
			if file.Name == "" || f.elsewhere {
				file.Name, file.Known = n.text, false
			}
			if len(files) == 0 || files[len(files)-1] != file {
				files = append(files, file)
			}
		}
	}
	return files
}

func cleanName(s state, name word) string { return filepath.Clean(absolute(s.dirs[0], name)) }

func each(words []word, use Use, recursive bool) (names []named) {
	for _, w := range words {
		names = append(names, named{word: w, use: use, recursive: recursive})
	}
	return names
}

var attached = lazyregexp.New(`^(?:[\w.-]*=?[@<])([^@;]+)(;.*)?$`) // as in curl -d @file and -F name=@file

// files returns the names that a program's arguments have, and what it does to each.
func (p program) files(args []word, input string, s state) []named {
	options, operands := p.read(args)
	names := slices.Concat(each(values(options, p.reads), ReadFrom, false), each(values(options, p.writes), Write, false))
	bodies := values(options, "-d -F -H --data --data-binary --data-urlencode --json --form --field")
	for _, w := range slices.Concat(bodies, operands) {
		if m := attached.FindStringSubmatch(w.text); m != nil && p.hosts != noHosts && p.operands != copied {
			names = append(names, named{word: w.with(m[1]), use: ReadFrom})
		}
	}
	use := ReadFrom
	if has(options, p.inPlace) {
		use = Write
	}
	recursive := p.whole || has(options, "-r -R --recursive")
	switch p.operands {
	case mentioned:
		return append(names, p.mentions(args, operands, input, has(options, p.inPlace))...)
	case listed:
		return append(names, each(operands, List, false)...)
	case read:
		return append(names, each(operands, ReadFrom, false)...)
	case written:
		return append(names, each(operands, Write, false)...)
	case modeFirst: // a mode such as -x is read as options
		if len(operands) > 1 && !has(options, "-x -w --reference") {
			operands = operands[1:]
		}
		return append(names, each(operands, Write, true)...)
	case removed:
		return append(names, each(operands, Remove, recursive)...)
	case discarded:
		return append(names, discards(args, options, operands, s)...)
	case patternFirst:
		if len(operands) > 0 && operands[0].text == "" && use == Write { // as in sed -i ''
			operands = operands[1:]
		}
		if !has(options, "-e --regexp --expression -f --file --files") {
			operands = operands[min(1, len(operands)):]
		}
		return append(names, each(operands, use, false)...)
	case copied, moved:
		return p.copies(options, operands, s)
	case lastWritten:
		return append(names, each(operands[min(1, len(operands)):], Write, false)...)
	case archived:
		return archives(args)
	case assigned:
		for _, w := range operands {
			key, value, _ := strings.Cut(w.text, "=")
			if use := map[string]Use{"if": ReadFrom, "of": Write}[key]; use != "" {
				names = append(names, named{word: w.with(value), use: use})
			}
		}
	}
	return names
}

func isAnyDir(names []word, s state) bool {
	return slices.ContainsFunc(names, func(w word) bool { return isDir(absolute(s.dirs[0], w)) })
}

var (
	pieces = lazyregexp.New("[^\\s;&|<>(){}`,=@:'\"\\[\\]]+")
	quoted = lazyregexp.New(`"([^"\s]+)"|'([^'\s]+)'`)
)

// mentions returns whatever could be a file among the words of a program that is not known, and in its input.
func (p program) mentions(args, operands []word, input string, inPlace bool) (names []named) {
	if inPlace && len(operands) > 0 {
		names = each(operands[1:], Write, false)
	}
	for i, w := range args {
		option, value, assigns := strings.Cut(w.text, "=")
		switch {
		case i > 0 && among(p.valued, args[i-1].text), among(p.valued, option):
		case strings.ContainsAny(w.text, " \n;(\"'"): // it is a script or a sentence
			for _, piece := range pieces.FindAllString(w.text, maxWords) {
				names = append(names, named{word: word{text: piece}, use: Mention, loose: true})
			}
			names = append(names, named{word: w, use: Mention, loose: true})
		case assigns:
			names = append(names, named{word: w.with(value), use: Mention})
		case strings.HasPrefix(w.text, "-"): // as in -oFILE
			names = append(names, named{word: w.with(w.text[min(2, len(w.text)):]), use: Mention, loose: true})
		default:
			names = append(names, named{word: w, use: Mention})
			if before, after, found := strings.Cut(w.text, ":"); found { // as in HEAD:file, or a container's volume
				names = append(names, named{word: w.with(before), use: Mention, loose: true},
					named{word: w.with(after), use: Mention, loose: true})
			}
		}
	}
	for _, m := range quoted.FindAllStringSubmatch(input, maxWords) {
		names = append(names, named{word: word{text: m[1] + m[2]}, use: Mention, loose: true})
	}
	return names
}

// discards returns the files whose changes git checkout or git restore throws away. A word that may be a branch is one.
func discards(args []word, options []option, operands []word, s state) []named {
	if has(options, "--staged -S") && !has(options, "--worktree -W") {
		return each(operands, List, false)
	} else if end := slices.Index(texts(args), "--"); end >= 0 {
		return each(args[end+1:], Discard, true)
	}
	return each(slices.DeleteFunc(slices.Clone(operands), func(w word) bool {
		return !isPattern(w.text) && !among(". .. :/", w.text) && !strings.HasSuffix(w.text, "/") &&
			!among("src lib app", w.text) && !isAnyDir([]word{w}, s)
	}), Discard, true)
}

var remoteFile = lazyregexp.New(`^[^/]*:`)

// copies returns the sources of a copy, a link or a move, and the names that it would make.
func (p program) copies(options []option, operands []word, s state) (names []named) {
	targets := values(options, p.writes)
	intoFolder := len(targets) > 0
	if !intoFolder && len(operands) > 1 {
		operands, targets = operands[:len(operands)-1], operands[len(operands)-1:]
	}
	isRemote := func(w word) bool { return p.hosts == remoteFiles && remoteFile.MatchString(w.text) }
	use := map[bool]Use{true: Move, false: ReadFrom}[p.operands == moved]
	names = each(slices.DeleteFunc(slices.Clone(operands), isRemote), use, true)
	if len(targets) == 0 || isRemote(targets[0]) {
		return names
	}
	target := targets[0]
	merges := has(options, "-T --no-target-directory") || slices.ContainsFunc(operands, func(w word) bool {
		return strings.HasSuffix(w.text, "/.") || p.hosts == remoteFiles && strings.HasSuffix(w.text, "/")
	})
	replaces := !has(options, "-n --no-clobber -b --backup --ignore-existing")
	if merges || !isAnyDir(targets, s) {
		names = append(names, named{word: target, use: Write, recursive: merges, replaces: replaces})
	}
	if intoFolder || len(operands) > 1 || strings.HasSuffix(target.text, "/") || isAnyDir(targets, s) {
		folders := 0
		for _, source := range operands {
			matches := Glob(absolute(s.dirs[0], source), func() bool { folders++; return folders <= maxParts })
			for _, name := range append(matches[:min(len(matches), maxParts)], source.text) {
				made := target.with(target.text + "/" + filepath.Base(name))
				names = append(names, named{word: made, use: Write, replaces: replaces && !isPattern(source.text)})
			}
		}
	}
	return names
}

// archives returns the files of tar, whose first word is options also without a dash.
func archives(args []word) []named {
	if len(args) > 0 && !strings.HasPrefix(args[0].text, "-") {
		args = append([]word{args[0].with("-" + args[0].text)}, args[1:]...)
	}
	options, operands := split(args, "-f --file -C --directory -T -X --strip-components "+unseen, false)
	archive, dirs := values(options, "-f --file"), values(options, "-C --directory")
	switch {
	case has(options, "-c -r -u --create --append --update"):
		return slices.Concat(each(archive, Write, false), each(operands, ReadFrom, true), each(dirs, ReadFrom, true))
	case has(options, "-x --extract"):
		return slices.Concat(each(archive, ReadFrom, false), each(dirs, Write, false))
	}
	return each(archive, ReadFrom, false)
}
