#!/bin/sh
# Installs belay and belay-runner into a versioned folder, and links the commands to it.
set -eu

usage='usage: install.sh [SOURCE]

SOURCE is a release archive (a .tar.gz file or its https address), a git URL,
or a checkout. The default is the checkout that holds this script.

BELAY_INSTALL_DIR  where versions are kept  (~/.local/share/belay)
BELAY_BIN_DIR      where the commands go    (~/.local/bin)'

programs='belay belay-runner'

die() {
	printf 'install.sh: %s\n' "$*" >&2
	exit 1
}

need() {
	command -v "$1" >/dev/null 2>&1 || die "$2 needs $1, which is not on PATH"
}

sha256() {
	if command -v sha256sum >/dev/null 2>&1; then sha256sum; else shasum -a 256; fi <"$1" | cut -c1-64
}

# Only this machine's loopback may be reached without encryption.
require_safe_address() {
	case $1 in
	http://* | git://* | ftp://*)
		printf '%s\n' "$1" | grep -Eq '^[a-z]+://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?/' ||
			die "that address is not encrypted; use https or ssh"
		;;
	esac
}

download() {
	curl --fail --silent --show-error --location --proto-redir =https --max-filesize 268435456 --output "$2" --url "$1" ||
		die "cannot download ${1##*/}"
}

from_archive() {
	[ -f "$1" ] || die "there is no archive $1"
	name=${1##*/}
	sums=${1%"$name"}SHA256SUMS
	if [ -f "$sums" ]; then
		tr -d '\r' <"$sums" | grep -Fqix "$(sha256 "$1")  $name" || die "$name does not have the checksum that SHA256SUMS gives for it"
	else
		echo "There is no SHA256SUMS beside $name, so its checksum is not checked." >&2
	fi
	tar -tzf - <"$1" >"$stage/names" || die "$name is cut short, or is not a .tar.gz archive"
	if grep -Eq '^/|(^|/)\.\.(/|$)' "$stage/names"; then die "$name holds a path that leaves its folder"; fi
	grep -Eqx '(\./)?belay' "$stage/names" || die "$name holds no program called belay"
	for program in $programs; do
		member=$(grep -Ex "(\./)?$program" "$stage/names") || continue # 0.1.0 has no belay-runner.
		# Through a pipe, tar creates no file or link of the archive's choosing.
		tar -xzOf - "$member" <"$1" >"$stage/new/$program"
		chmod 755 "$stage/new/$program"
	done
}

from_checkout() {
	[ -d "$1/cmd/belay" ] || die "$2 is not belay's source; give a release archive, a git URL or a checkout"
	need go "building belay"
	echo "Building belay…" >&2
	(cd "$1" && CGO_ENABLED=0 go build -o "$stage/new/belay" ./cmd/belay) || die "the build failed"
	[ -d "$1/runner/cmd/belay-runner" ] || return 0
	echo "Building belay-runner…" >&2
	(cd "$1/runner" && CGO_ENABLED=0 go build -o "$stage/new/belay-runner" ./cmd/belay-runner) || die "the build failed"
}

from_git() {
	need git "installing from a git URL"
	git clone --quiet --depth 1 -- "$1" "$stage/checkout" || die "cannot clone that repository"
	from_checkout "$stage/checkout" "that repository"
}

# point LINK TARGET moves a link in one step. GNU's mv needs -T for that, and BSD's -h.
point() {
	rm -f "$1.next"
	ln -s "$2" "$1.next"
	mv -fT "$1.next" "$1" 2>/dev/null || mv -fh "$1.next" "$1"
}

case ${1-} in
-h | --help) echo "$usage" && exit ;;
-*) echo "$usage" >&2 && exit 2 ;;
esac
[ $# -le 1 ] || { echo "$usage" >&2 && exit 2; }
unset CDPATH
from=${1:-$(dirname "$0")}
require_safe_address "$from"

root=${BELAY_INSTALL_DIR:-${XDG_DATA_HOME:-$HOME/.local/share}/belay}
bin=${BELAY_BIN_DIR:-$HOME/.local/bin}
mkdir -p "$root/versions" "$bin"
root=$(cd "$root" && pwd)
bin=$(cd "$bin" && pwd)
for program in $programs; do
	[ -e "$bin/$program" ] || continue
	case $(readlink "$bin/$program" || true) in
	*/current/"$program") ;;
	*) die "$bin/$program was not put there by install.sh; remove it, or set BELAY_BIN_DIR" ;;
	esac
done

stage=$(mktemp -d "$root/.install.XXXXXX")
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' HUP INT TERM
mkdir "$stage/new"

case $from in
http://*.tar.gz | https://*.tar.gz)
	need curl "downloading an archive"
	download "$from" "$stage/${from##*/}"
	download "${from%/*}/SHA256SUMS" "$stage/SHA256SUMS"
	from_archive "$stage/${from##*/}"
	;;
*.tar.gz | *.tgz) from_archive "$from" ;;
*.zip) die "a .zip archive is for Windows: unpack it, and put belay.exe on PATH" ;;
*.git | *.git/) from_git "$from" ;;
*)
	if [ -d "$from" ]; then
		from_checkout "$from" "$from"
	else
		from_git "$from"
	fi
	;;
esac

said=$("$stage/new/belay" version) || die "the new belay does not run on this machine; nothing was changed"
version=$(printf '%s\n' "$said" | grep -Eo '[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?' | head -n 1)
[ -n "$version" ] || die "the new belay does not give its version; nothing was changed"
if [ -e "$stage/new/belay-runner" ]; then
	"$stage/new/belay-runner" version >/dev/null || die "the new belay-runner does not run on this machine; nothing was changed"
fi

folder=versions/$version-$(sha256 "$stage/new/belay" | cut -c1-12)
mkdir -p "$root/$folder"
mv -f "$stage/new/"* "$root/$folder/"
was=$(readlink "$root/current" || true)
point "$root/current" "$folder"
if [ -n "$was" ] && [ "$was" != "$folder" ]; then point "$root/previous" "$was"; fi
point "$bin/belay" "$root/current/belay"
if [ -e "$root/current/belay-runner" ]; then point "$bin/belay-runner" "$root/current/belay-runner"; fi

printf 'Installed belay %s as %s\n' "$version" "$bin/belay"
case :$PATH: in
*:"$bin":*) echo "Next: belay demo" ;;
*) printf 'Next: add %s to PATH, then run belay demo\n' "$bin" ;;
esac
