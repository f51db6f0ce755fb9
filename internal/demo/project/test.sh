. ./src/price.sh
expect() {
	got=$(price "$1" 100)
	[ "$got" = "$2" ] || { echo "FAIL: $1 items cost $got, not $2"; exit 1; }
}
expect 9 900
expect 10 900
expect 20 1800
echo "3 tests passed"
