package workflow

import (
	"fmt"
	"strings"

	"belay/internal/problem"
	"belay/internal/text"
)

// scriptError is what a script did wrong, or threw.
type scriptError struct {
	Name    string   `json:"name"` // the JavaScript error's class, if one was thrown
	Message string   `json:"message"`
	Stack   string   `json:"stack"`
	Missing []string `json:"missing"` // arguments that the script had read, and not been given
	line    int
}

// Classes of error that the runtime raises.
const (
	usageErrorClass = "UsageError" // the API was called wrongly
	limitErrorClass = "LimitError"
	callFailedClass = "CallFailed"
	noMemory        = "out of memory"
)

func limitError(format string, args ...any) *scriptError {
	return &scriptError{Name: limitErrorClass, Message: fmt.Sprintf(format, args...)}
}

func (e *scriptError) Error() string {
	message := e.Message
	switch e.Name {
	case "", "Error", usageErrorClass, limitErrorClass, callFailedClass:
	default:
		message = e.Name + ": " + message
	}
	return text.Clip(text.Line(message), 1000)
}

// lineNumber gives the script's innermost line. The runtime's own frames are named <input>.
func (e *scriptError) lineNumber() int {
	line := e.line
	if _, frame, found := strings.Cut(e.Stack, "<eval>:"); found && line == 0 {
		_, _ = fmt.Sscanf(frame, "%d", &line) // without one, the error names just the file
	}
	return line
}

// wantsArgs reports whether a missing argument is the likely cause.
func (e *scriptError) wantsArgs() bool {
	return len(e.Missing) > 0 && (e.Name == "TypeError" || e.Name == "Error" || e.Name == usageErrorClass)
}

func (e *scriptError) problem(script Script, kind problem.Kind) error {
	place, hint := script.displayName(), ""
	if line := e.lineNumber(); line > 0 {
		place = fmt.Sprintf("%s:%d", place, line)
	}
	if e.wantsArgs() {
		hint = fmt.Sprintf(" (the script reads %s, which --args did not give)", text.List(e.Missing, 5))
	}
	return problem.New(kind, "%s: %w%s", place, e, hint)
}

func deadlockError() *scriptError {
	return &scriptError{Message: "the script waits for a promise that can never settle, as no agent or step is running"}
}
