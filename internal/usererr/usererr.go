// Package usererr marks the errors that a user can mend by changing the input.
// The command line turns them into exit status 2, and the HTTP API into a 4xx status.
package usererr

import (
	"errors"
	"fmt"
	"io/fs"
)

type userError struct{ error }

func (e userError) Unwrap() error { return e.error }

// Errorf is [fmt.Errorf] for an error that the input caused.
func Errorf(format string, args ...any) error {
	return userError{fmt.Errorf(format, args...)}
}

// Mark returns err as a user error with the same text, and nil for nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return userError{err}
}

// File returns the user error "cannot ACTION PATH: CAUSE" for a failed file operation.
func File(action, path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Errorf("cannot %s %s: %w", action, path, err)
}

// Is reports whether err is or wraps a user error.
func Is(err error) bool {
	_, ok := errors.AsType[userError](err)
	return ok
}
