# shellcheck shell=bash
# Installs and starts what the steps of .ci/run need. Tools are installed once, under $WRIT_CI_CACHE.

cache=${WRIT_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/writ-ci}
scratch=$(mktemp -d)
ollama_pid=
cluster=
public=

clean_up() {
	if [[ -n $ollama_pid ]]; then
		kill "$ollama_pid" 2>/dev/null || true
		wait "$ollama_pid" 2>/dev/null || true
	fi
	if [[ -n $cluster ]]; then
		as_postgres pg_ctl -D data -m immediate stop >/dev/null || true
		rm -rf "$cluster"
	fi
	rm -rf "$scratch" ${public:+"$public"}
}
trap clean_up EXIT

# go_tool PACKAGE VERSION puts a tool on the PATH, and keeps it out of go.mod.
go_tool() {
	local name=${1##*/}
	local bin=$cache/$name-$2
	[[ -x $bin/$name ]] || GOBIN=$bin go install "$1@$2"
	PATH=$bin:$PATH
}

# conda_tool NAME VERSION puts a program from conda-forge on the PATH.
conda_tool() {
	local prefix=$cache/$1-$2
	if [[ ! -e $prefix/installed ]]; then
		rm -rf "$prefix"
		micromamba create -q -y -p "$prefix" -c conda-forge "$1=$2"
		touch "$prefix/installed"
	fi
	PATH=$prefix/bin:$PATH
}

# debian PACKAGE... installs the servers that the tests start for themselves.
debian() {
	if ! dpkg -s "$@" >/dev/null 2>&1; then
		debconf-set-selections <<<'postfix postfix/main_mailer_type select Local only'
		apt-get -qq update
		DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" >/dev/null
	fi
}

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

as_postgres() { (cd "$cluster" && setpriv --reuid=postgres --regid=postgres --clear-groups "$@"); }

# start_postgres VERSION starts a server on a free loopback port, and names it in WRIT_TEST_POSTGRES.
start_postgres() {
	local port
	[[ -z $cluster ]] || return 0
	debian "postgresql-$1"
	PATH=/usr/lib/postgresql/$1/bin:$PATH
	port=$(free_port)
	cluster=$(mktemp -d)
	chown postgres "$cluster"
	as_postgres initdb -D data -U writ -A trust -E UTF8 --no-sync >/dev/null
	as_postgres pg_ctl -D data -l log -o "-p $port -k $cluster" -w start >/dev/null
	export WRIT_TEST_POSTGRES=postgres://writ@127.0.0.1:$port/postgres
}

# start_ollama VERSION serves the model tiny on a free loopback port, and names it in WRIT_TEST_OLLAMA.
start_ollama() {
	local prefix=$cache/ollama-$1 port
	if [[ ! -e $prefix/installed ]]; then
		rm -rf "$prefix"
		micromamba create -q -y -p "$prefix" -c conda-forge "ollama=$1=cpu*"
		touch "$prefix/installed"
	fi
	port=$(free_port)
	local ollama=(env -i PATH="$PATH" HOME="$scratch" OLLAMA_MODELS="$scratch/models" OLLAMA_NO_CLOUD=1
		OLLAMA_HOST="127.0.0.1:$port" "$prefix/bin/ollama")
	"${ollama[@]}" serve >"$scratch/ollama.log" 2>&1 &
	ollama_pid=$!

	python3 "../shared/scripts/tiny-model.py" "$scratch/tiny.gguf"
	cat >"$scratch/Modelfile" <<-'END'
		FROM ./tiny.gguf
		TEMPLATE """{{ if .Tools }}{{ .Tools }}{{ end }}{{ range .Messages }}{{ .Role }}: {{ .Content }}
		{{ end }}assistant:"""
	END
	for _ in {1..120}; do
		if "${ollama[@]}" list >/dev/null 2>&1; then break; fi
		sleep 0.5
	done
	if ! "${ollama[@]}" create tiny -f "$scratch/Modelfile" >"$scratch/create.log" 2>&1; then
		cat "$scratch/ollama.log" "$scratch/create.log"
		return 1
	fi
	export WRIT_TEST_OLLAMA=http://127.0.0.1:$port
}

# npm_packages installs the official MCP servers, clients and conformance suite and an OpenID Connect provider, and
# compiles the tests' hosts.
npm_packages() {
	local files=(cmd/writ/testdata/npm/* docs/examples/client.mts)
	WRIT_TEST_NPM=$cache/npm-$(cat "${files[@]}" | sha256sum | cut -c1-16)
	export WRIT_TEST_NPM
	if [[ ! -e $WRIT_TEST_NPM/installed ]]; then
		mkdir -p "$WRIT_TEST_NPM"
		cp "${files[@]}" "$WRIT_TEST_NPM"
		(cd "$WRIT_TEST_NPM" && npm install --ignore-scripts --no-audit --no-fund && node_modules/.bin/tsc && touch installed)
	fi
}

# host_packages installs the pinned coding agents and a sandbox to compare with, and names their folder in WRIT_TEST_HOSTS.
host_packages() {
	local from=cmd/writ/testdata/hosts
	WRIT_TEST_HOSTS=$cache/hosts-$(cat "$from"/* | sha256sum | cut -c1-16)
	export WRIT_TEST_HOSTS
	if [[ ! -e $WRIT_TEST_HOSTS/installed ]]; then
		mkdir -p "$WRIT_TEST_HOSTS"
		cp "$from"/* "$WRIT_TEST_HOSTS"
		(cd "$WRIT_TEST_HOSTS" && npm install --ignore-scripts --no-audit --no-fund && touch installed)
	fi
}

# unprivileged TEST FLAG... runs a compiled test. Root runs it as nobody, who gets links to it and to the hosts.
unprivileged() {
	if ((EUID != 0)); then
		"$@"
		return
	fi
	public=$(mktemp -d)
	chmod 755 "$public"
	cp "$1" "$public/test"
	cp -al "$WRIT_TEST_HOSTS" "$public/hosts" 2>/dev/null || cp -aT --remove-destination "$WRIT_TEST_HOSTS" "$public/hosts"
	(cd "$public" && setpriv --reuid=nobody --regid=nogroup --clear-groups \
		env -i PATH="$PATH" WRIT_TEST_HOSTS="$public/hosts" ./test "${@:2}")
}

# on_loopback_only [NAME=VALUE...] COMMAND... runs it in a network namespace of its own, with only Go's variables.
on_loopback_only() {
	unshare -rn sh -c 'PATH=$PATH:/usr/sbin ip link set lo up && exec env -i "$@"' sh PATH="$PATH" HOME="$HOME" \
		GOCACHE="$(go env GOCACHE)" GOMODCACHE="$(go env GOMODCACHE)" "$@"
}
