package consent

import "os"

// agentShell names the variable which shows that a coding agent started this process, or is "".
func agentShell() string {
	for _, name := range []string{
		"CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_CI",
		"CLAUDECODE", "CURSOR_AGENT", "GEMINI_CLI", "OPENCODE", "AI_AGENT",
	} {
		if os.Getenv(name) != "" {
			return name
		}
	}
	return ""
}
