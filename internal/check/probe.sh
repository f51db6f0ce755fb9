# Tries the sandbox from inside, on files that belay made for the purpose.
fail() { echo "$1"; exit 1; }
(: >inside) 2>/dev/null || fail "a command cannot write in its worktree"
(: >../outside) 2>/dev/null && fail "a command can write outside its worktree"
(read -r line <../hidden) 2>/dev/null && fail "a command can read a hidden file"
[ -n "$HOST_NETWORK" ] && [ "$(readlink /proc/self/ns/net)" = "$HOST_NETWORK" ] && fail "a command shares this machine's network"
exit 0
