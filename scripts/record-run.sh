#!/bin/sh
# Carries out the plan in scripts/pictures on a scripted model, and writes watch.svg and receipt.png to the directory that it is given.
set -eu
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
root=$PWD
# Codex will not keep its helpers in the system's temporary directory.
work=$(mktemp -d "$root/bin/pictures-XXXXXX")
socket=belay-record-$$ model=
trap 'tmux -L "$socket" kill-server || :; [ -z "$model" ] || kill "$model"; chmod -R u+rwX "$work"; rm -rf "$work"' EXIT
go build -o "$work" ./scripts/model ./scripts/termsvg
cp scripts/pictures/* "$work"

export HOME="$work" CODEX_HOME="$work/codex" XDG_CONFIG_HOME="$work/config" XDG_CACHE_HOME="$work/cache" BELAY_NO_ALERTS=1
export PATH="$root/bin:$root/.tools/node_modules/.bin:$PATH"
unset NO_COLOR
"$work/model" "$work/play.txt" "$CODEX_HOME" &
model=$!

# await repeats a command until it succeeds, for up to two minutes.
await() {
	tries=0
	until "$@"; do
		tries=$((tries + 1))
		[ "$tries" -lt 600 ] || { echo "gave up waiting for: $*" >&2; exit 1; }
		sleep 0.2
	done
}
shows() { tmux -L "$socket" capture-pane -p | grep -q "$1"; }

git init -q -b main "$work/shop"
cd "$work/shop"
git config user.name Dev
git config user.email dev@example.com
echo __pycache__ >.gitignore
git add . && git commit -qm "Start the shop"
await test -s "$CODEX_HOME/config.toml"
belay run --plan ../plan.yaml --yes --detach >/dev/null

tmux -L "$socket" -u -f /dev/null new-session -d -x 96 -y 27 "belay watch"
await test -e ../invoice
await shows "payment .* waiting"
tmux -L "$socket" send-keys n Tab
sleep 1
tmux -L "$socket" capture-pane -p -e -N | "$work/termsvg" -title "belay watch" >"$out/watch.svg"

tmux -L "$socket" send-keys a
await shows "Do you approve"
tmux -L "$socket" send-keys y
touch ../captured
belay watch --json >/dev/null
belay receipt -o ../receipt.html
# Chromium's own sandbox does not start for root, and the page has no script.
chromium --headless --no-sandbox --disable-background-networking --hide-scrollbars --window-size=1080,1005 \
	--screenshot="$out/receipt.png" "file://$work/receipt.html" 2>/dev/null
