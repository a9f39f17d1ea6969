package shell

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

type redirection struct {
	operator syntax.RedirOperator
	target   word
}

var (
	descriptor = lazyregexp.New(`^(\d+-?|-)$`)
	socket     = lazyregexp.New(`^/dev/(?:tcp|udp)/([^/]+)`) // Bash connects to it
)

// redirections returns those that open files, and sets the frame's standard input.
func (r *reader) redirections(written []*syntax.Redirect, s state, f *frame) (files []redirection) {
	for _, rd := range written {
		var in word
		switch rd.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			if quoted := rd.Word.Lit() == "" || strings.Contains(rd.Word.Lit(), `\`); !quoted {
				in = r.single(rd.Hdoc, s, *f, expand.Document)
			} else if rd.Hdoc != nil {
				in.text = rd.Hdoc.Lit()
			}
		case syntax.WordHdoc:
			in = r.literal(rd.Word, s, *f)
		default:
			target := joined(r.words([]*syntax.Word{rd.Word}, s, *f))
			if rd.Op != syntax.DplIn && rd.Op != syntax.DplOut || !descriptor.MatchString(target.text) {
				files = append(files, redirection{rd.Op, target})
			}
			if !strings.HasPrefix(rd.Op.String(), "<") {
				continue
			}
			if f.stdin = (stream{fed: true}); rd.N == nil {
				f.stdin = r.content(target, s)
			}
			continue
		}
		f.stdin = stream{text: in.text, exact: !in.unknown && rd.N == nil, fed: true, here: true}
	}
	return files
}

// content returns what the line itself has written to a file.
func (r *reader) content(name word, s state) stream {
	content := r.written[filepath.Clean(absolute(s.dirs[0], name))]
	content.fed = name.text != "/dev/tty" && name.text != "/dev/stdin"
	return content
}

// redirect adds redirections to a part, or to a new one without words, and returns what is left of its output.
func (r *reader) redirect(all []redirection, part int, s state, f frame, out stream) stream {
	if len(all) > 0 && part >= len(r.parts) {
		part = r.add(command{}, s, f)
	}
	for _, rd := range all {
		p := &r.parts[part]
		p.Redirections = append(p.Redirections, Redirection{rd.operator.String(), rd.target.text})
		if host := socket.FindStringSubmatch(rd.target.text); host != nil {
			r.run(command{words: []word{{text: "nc"}, rd.target.with(host[1])}}, s, f)
			continue
		}
		use := Write
		if rd.operator == syntax.RdrIn {
			use = ReadFrom
		} else if name := absolute(s.dirs[0], rd.target); name != "" && name != "/dev/null" {
			name = filepath.Clean(name)
			if rd.operator == syntax.AppOut {
				out = r.written[name].then(out)
			}
			r.written[name], out = out, stream{fed: true}
		}
		replaces := rd.operator == syntax.RdrOut || rd.operator == syntax.RdrAll || rd.operator.String() == ">|"
		p.Files = append(p.Files, place([]named{{word: rd.target, use: use, replaces: replaces}}, s, f)...)
	}
	return out
}
