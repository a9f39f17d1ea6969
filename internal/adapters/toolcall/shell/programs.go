package shell

import "strings"

// What a program's operands are.
type operands int

const (
	mentioned    operands = iota // anything: the program is not known
	data                         // no files
	listed                       // files of which it sees only the names and sizes
	read                         // files that it reads
	written                      // files that it changes
	modeFirst                    // the same, after a mode or an owner
	removed                      // files that it removes
	discarded                    // files that Git puts back as they were
	patternFirst                 // a pattern or script, and then files that it reads
	copied                       // files that it reads, and then where it puts them
	moved                        // the same, but it takes them away
	lastWritten                  // anything, and then a folder that it makes
	archived                     // as tar has them
	assigned                     // as dd has them
)

// Which of a program's operands are hosts.
type hostOperands int

const (
	noHosts     hostOperands = iota // it reaches none
	namedHosts                      // it may reach any, and those that its words name count
	everyHost                       // each is a host or a URL
	firstHost                       // the first is
	remoteFiles                     // each that has a colon, as in host:path
	repository                      // the first is a URL, or else a name that Git looks up
)

// A program says how a well-known program takes its arguments. Each string is a list of options.
type program struct {
	operands operands
	hosts    hostOperands
	whole    bool // it takes a folder with all in it, with no option
	runsCode bool // a word may be a script

	takesMore bool            // an operand after the first may be a host too
	noHost    func(Host) bool // which names only look like hosts

	valued  string // that take a value which is no file
	reads   string // whose value is a file that it reads
	writes  string // whose value is a file or folder that it writes
	inPlace string // with which it changes the files that it would read
	reaches string // whose value is a host
	strays  string // with which it may connect to hosts that it does not name
}

const (
	messages = "-m --message -t --title -b --body -n --notes -d --description --subject --comment --grep -S -G --author " +
		"--format --pretty -q --jq --search"
	// Whichever program takes them, their values are no files that the agent gets to see.
	unseen = "--env-file --exclude --exclude-dir --ignore --ignore-pattern --ignore-glob"
)

var (
	search = program{operands: patternFirst, reads: "-f --file", valued: "-e --regexp -A -B -C -m -g -t -T -d --glob " +
		"--iglob --type --include --context --after-context --before-context --max-count --max-depth " + unseen}
	curl = program{operands: data, hosts: everyHost, reads: "-T --upload-file -K --config -b --cookie",
		writes: "-o --output --output-dir -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr",
		valued: "-A -C -d -e -E -F -H -m -r -u -w -X -y -Y -z --data --data-raw --data-binary --data-ascii --json --form " +
			"--data-urlencode --form-string --header --request --user --user-agent --referer --max-time --connect-timeout " +
			"--retry --retry-delay --retry-max-time --write-out --range --cacert --cert --key --max-redirs --proto " +
			"--limit-rate --oauth2-bearer --url-query --noproxy --max-filesize --resolve --connect-to --unix-socket",
		reaches: "--url -x --proxy --preproxy --socks4 --socks5 --socks5-hostname --doh-url",
		strays: "-K --config --resolve --connect-to --unix-socket --dns-servers --variable --expand-url " +
			"--abstract-unix-socket"}
	buckets   = program{operands: data, hosts: namedHosts, noHost: isBucket}
	modules   = program{operands: data, hosts: namedHosts, noHost: isModule}
	gitRemote = program{operands: data, hosts: repository,
		strays: "-c --config --recurse-submodules --recursive --multiple --repo --receive-pack --upload-pack --exec",
		valued: "-b --branch --depth -o --origin -j --jobs --filter -c --config --push-option --reference"}
)

var programs = table(map[string]program{
	"echo printf true false : sleep export unset set read which type basename dirname seq tr date expr exit return " +
		"kill wait test [ command uname whoami id yes shift getopts apply_patch " +
		"printenv pgrep pkill ps popd find": {operands: data},
	"ls stat file du df wc realpath readlink cd pushd md5sum sha1sum sha256sum shasum cksum": {operands: listed},
	"tree": {operands: listed, valued: "-I -P -L", writes: "-o"},
	"cat tac nl od xxd hexdump strings base64 less more diff cmp comm paste column rev fold zcat bat": {operands: read},
	"head tail":              {operands: read, valued: "-n -c"},
	"cut":                    {operands: read, valued: "-d -f -c -b"},
	"sort uniq":              {operands: read, valued: "-k -t", writes: "-o --output"},
	"grep egrep fgrep rg ag": search,
	"sed gsed": {operands: patternFirst, valued: "-e --expression", reads: "-f --file",
		inPlace: "-i --in-place"},
	"awk gawk mawk":         {operands: patternFirst, valued: "-F -v -i", reads: "-f", inPlace: "-i", runsCode: true},
	"jq yq":                 {operands: patternFirst, valued: "--arg --argjson", reads: "-f", inPlace: "-i --inplace"},
	"perl":                  {hosts: namedHosts, inPlace: "-i", runsCode: true},
	"touch mkdir rmdir tee": {operands: written, valued: "-m -t -r"},
	"chmod chown chgrp":     {operands: modeFirst},
	"rimraf":                {operands: removed, whole: true},
	"rm unlink shred":       {operands: removed},
	"truncate":              {operands: removed, valued: "-s --size -r"},
	"cp install ln":         {operands: copied, valued: "-m -o -g -S", writes: "-t --target-directory"},
	"mv":                    {operands: moved, valued: "-S", writes: "-t --target-directory"},
	"tar":                   {operands: archived, valued: unseen},
	"unzip":                 {operands: read, writes: "-d"},
	"dd":                    {operands: assigned},
	"curl":                  curl,
	"http https xh":         {operands: data, hosts: firstHost, strays: "--proxy"},
	"nslookup dig host ping ping6 traceroute whois": {operands: data, hosts: firstHost, takesMore: true,
		valued: "-c -W -t -i", strays: "-f -h --host"},
	"nc ncat netcat telnet ftp": {operands: data, hosts: firstHost, valued: "-w -p -q -i",
		strays: "-x -l -e -c --proxy --exec --sh-exec"},
	"ssh sftp": {operands: data, hosts: firstHost, valued: sshOptions, strays: "-F -J -o -L -R -D -W"},
	"scp": {operands: copied, hosts: remoteFiles, valued: "-P -i -o -F -J -l -c",
		strays: "-F -J -o -S"},
	"rsync": {operands: copied, hosts: remoteFiles, valued: "-e --rsh --include --filter " + unseen,
		strays: "-e --rsh"},
	"wget": {operands: data, hosts: everyHost, reads: "-i --input-file --post-file --body-file",
		writes: "-O -o -P --output-document --directory-prefix", strays: "-i --input-file -e --execute -r -m --config",
		valued: "-e -t -T -U --header --post-data --body-data --method --timeout --tries --user-agent"},
	"gh glab hg jj svn git": {hosts: namedHosts, valued: messages + " " + unseen, writes: "--output",
		reads: "-F --file --body-file --input", runsCode: true},
}, map[string]program{
	"git push": gitRemote, "git fetch": gitRemote, "git pull": gitRemote, "git ls-remote": gitRemote,
	"git clone":        {operands: lastWritten, hosts: repository, valued: gitRemote.valued, strays: gitRemote.strays},
	"git checkout":     {operands: discarded, valued: "-b -B --orphan"},
	"git restore":      {operands: discarded, valued: "-s --source"},
	"git grep":         search,
	"git status":       {operands: listed},
	"git ls-files":     {operands: listed},
	"git check-ignore": {operands: listed},
	"git rm":           {operands: listed},
	"git reset":        {operands: listed},
	"git commit":       {valued: "-m --message --author --date --trailer", reads: "-F --file"},
	"go get":           modules, "go install": modules,
	"aws s3 ls": buckets, "gsutil ls": buckets, "gcloud storage ls": buckets,
	"git config": {operands: data, writes: "-f --file"},
})

// table makes one table from entries that each name several programs, and from those for subcommands.
func table(shared, subcommands map[string]program) map[string]program {
	for names, p := range shared {
		for name := range strings.FieldsSeq(names) {
			subcommands[name] = p
		}
	}
	return subcommands
}

// programFor returns what is known of a command's program, and its arguments.
func programFor(words []word) (p program, args []word, known bool) {
	if p, args, known = subcommand(programs, words); !known {
		return program{hosts: namedHosts, valued: unseen, writes: "--output --outfile --outdir --out-dir"}, words[1:], false
	}
	return p, args, true
}

func (p program) read(args []word) ([]option, []word) {
	return split(args, strings.Join([]string{p.valued, p.reads, p.writes, p.reaches, gitGlobal[len("-c "):]}, " "), false)
}
