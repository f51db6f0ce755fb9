// Package problem holds the errors that belay expects, each with its cause
// and the commands that lead out of it.
package problem

import (
	"errors"
	"fmt"
	"strings"
)

// Kind classifies an error. Its value is the process's exit code.
type Kind int

// The kinds of error.
const (
	Broken      Kind = 1
	Usage       Kind = 2
	Blocked     Kind = 3
	Paused      Kind = 4
	Integrity   Kind = 5
	Interrupted Kind = 130
)

// Error is a cause and what to type next.
type Error struct {
	Kind  Kind
	Cause error
	Next  []string
}

// New formats a cause as fmt.Errorf does.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Cause: fmt.Errorf(format, args...)}
}

// Then names the commands that lead out of the error.
func (e *Error) Then(commands ...string) *Error {
	e.Next = commands
	return e
}

func (e *Error) Error() string {
	if len(e.Next) == 0 {
		return e.Cause.Error()
	}
	return e.Cause.Error() + "\nNext: " + strings.Join(e.Next, "\n  or: ")
}

func (e *Error) Unwrap() error { return e.Cause }

// KindOf classifies any error. One that belay did not expect is Broken.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Broken
}

// As finds the Error that err is or wraps, or gives nil.
func As(err error) *Error {
	e, _ := errors.AsType[*Error](err)
	return e
}

// Parts splits any error into its cause and the commands that lead out of it.
func Parts(err error) (cause string, next []string) {
	if e := As(err); e != nil {
		return e.Cause.Error(), e.Next
	}
	return err.Error(), nil
}
