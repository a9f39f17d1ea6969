#!/usr/bin/env bash
# Usage: .ci/package.sh DIST
# Checks the snapshot of this commit in DIST. Its Debian package is unpacked into a temporary folder, and not installed.
set -euo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR

commit=$(git rev-parse HEAD)
cd "$1"
sha256sum --check checksums.txt
debs=("$PWD"/writ_*_"$(dpkg --print-architecture)".deb)
archives=("$PWD"/writ_*_linux_"$(dpkg --print-architecture)".tar.gz)
[[ $(dpkg-deb --field "${debs[0]}" Depends) == *bubblewrap* ]]

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
cd "$root"
dpkg-deb --extract "${debs[0]}" .
mkdir archive
tar -xzf "${archives[0]}" -C archive --strip-components 1
cmp archive/writ usr/bin/writ
diff -r archive/man usr/share/man/man1

writ() { env -i HOME="$root" usr/bin/writ "$@"; }
[[ $(writ version) == *"commit $commit"* ]]
[[ $(writ demo) == *'Replies in the outbox: 1.'* ]]
[[ $(zcat usr/share/man/man1/writ-log-verify.1.gz) == *--checkpoints* ]]
writ completion bash | cmp - usr/share/bash-completion/completions/writ
writ completion zsh | cmp - usr/share/zsh/vendor-completions/_writ
writ completion fish | cmp - usr/share/fish/vendor_completions.d/writ.fish

# systemd looks for the program, and the units that this one needs, under the root. A mere warning exits 0.
mkdir -p usr/lib/systemd etc/systemd/system
cp -a /lib/systemd/system usr/lib/systemd/
cp usr/share/doc/writ/docs/examples/deploy/writ.service etc/systemd/system/
if ! warnings=$(systemd-analyze verify --root "$root" --recursive-errors no writ.service 2>&1) || [[ $warnings ]]; then
	echo "systemd-analyze does not accept the unit: $warnings" >&2
	exit 1
fi
