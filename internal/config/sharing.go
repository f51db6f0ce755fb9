package config

// SharesNothing reports that the commands of one sandbox cannot disturb those of another.
func (s Sandbox) SharesNothing() bool {
	return !s.Off && !s.UnixSockets && len(s.Ports)+len(s.Writable) == 0
}
