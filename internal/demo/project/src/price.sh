# Prints the price in cents of COUNT items at CENTS each.
price() {
	echo $(($1 * $2))
}
