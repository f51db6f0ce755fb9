# $1 is a command for sh. The sandbox is a session with no terminal until script makes one.
# With that, Ctrl-C, Ctrl-Z and /dev/tty work as they do outside.
command -v script >/dev/null || eval "$1"

# No signal tells this session that the window has changed, so script is asked to look.
# The loop must not be its child, since it waits for all of those.
(while sleep 1 && kill -WINCH $$; do :; done >/dev/null 2>&1 &)

# script starts the command with $SHELL, which may be of another kind, or hidden from the sandbox.
OWN_SHELL=$SHELL SHELL=/bin/sh exec script -qefc 'SHELL=$OWN_SHELL; unset OWN_SHELL; '"$1" /dev/null
