#!/bin/sh
# Runs `belay demo` in an 80-column terminal, and prints what it showed as an SVG whose lines appear in turn.
set -eu
cd "$(dirname "$0")/.."
socket=belay-record-$$
trap 'tmux -L "$socket" kill-server' EXIT
PATH=$PWD/bin:$PWD/.tools/node_modules/.bin:$PATH tmux -L "$socket" -f /dev/null new-session -d -x 80 -y 80 \
	"unset NO_COLOR; echo '\$ belay demo'; belay demo; tmux wait-for -S shown; sleep 60"
tmux -L "$socket" wait-for shown
tmux -L "$socket" capture-pane -p -e | go run ./scripts/termsvg -title "belay demo" -reveal 120ms
