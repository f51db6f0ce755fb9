# Prints one byte before it becomes the command. That tells a command that
# failed from a sandbox that did, and leaves stderr to the sandbox alone.
exec 2>&1
# Codex's bubblewrap leaves SIGPIPE ignored, which breaks `| head`, and a shell cannot undo that.
if /usr/bin/env --default-signal=PIPE --version >/dev/null 2>&1; then
	set -- /usr/bin/env --default-signal=PIPE "$@"
fi
printf .
exec "$@"
