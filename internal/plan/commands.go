package plan

// Commands lists what each check runs. It is never nil.
func Commands(checks []Check) []string {
	commands := make([]string, len(checks))
	for i, check := range checks {
		commands[i] = check.Run
	}
	return commands
}
