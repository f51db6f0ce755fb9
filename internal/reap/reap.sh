# Once standard input closes with no line sent, kills every process whose environment holds the
# mark $1. The subshell outlives belay, so this also happens after a SIGKILL.
exec 3<&0 >/dev/null 2>&1
(
	read -r _ <&3 && exit
	round=0
	while files=$(grep -lsF -e "$1" /proc/[0-9]*/environ); [ -n "$files" ] && [ "$round" -lt 200 ]; do
		for file in $files; do
			pid=${file#/proc/}
			kill -KILL "${pid%/environ}"
		done
		round=$((round + 1))
	done
) &
wait
