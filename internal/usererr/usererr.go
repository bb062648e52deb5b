// Package usererr marks the errors that a user can mend by changing the input.
// The command line turns them into exit status 2, and the HTTP API into a 4xx status.
package usererr

import (
	"errors"
	"fmt"
)

type refused struct{ error }

func (r refused) Unwrap() error { return r.error }

// Errorf is [fmt.Errorf] for an error that the input caused.
func Errorf(format string, args ...any) error {
	return refused{fmt.Errorf(format, args...)}
}

// Mark returns err as a refusal with the same text, and nil for nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return refused{err}
}

// Is reports whether err is or wraps a refusal.
func Is(err error) bool {
	_, ok := errors.AsType[refused](err)
	return ok
}
