# Each line of tests/prices.txt is NAME COUNT CENTS [skip]. The output is TAP.
. ./src/price.sh
echo "TAP version 13"
n=0 failed=0
while read -r name count want skip; do
	n=$((n + 1))
	got=$(price "$count" 100)
	if [ -n "$skip" ]; then
		echo "ok $n - $name # SKIP"
	elif [ "$got" = "$want" ]; then
		echo "ok $n - $name"
	else
		echo "not ok $n - $name"
		echo "# $count items cost $got, not $want"
		failed=1
	fi
done <tests/prices.txt
echo "1..$n"
exit $failed
