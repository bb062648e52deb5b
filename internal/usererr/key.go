package usererr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// keyError ties an error to a key of a study, so that the key's line in the file can be named.
type keyError struct {
	key    string // such as "data.source.train"
	prefix string // what to print before err
	err    error
}

func (e keyError) Error() string { return e.prefix + e.err.Error() }
func (e keyError) Unwrap() error { return e.err }

// AtKey returns err as a user error caused by a key of a study, such as "data.source.train" or
// "parameters.mu". The message starts with the key. It returns nil for nil.
func AtKey(key string, err error) error {
	switch {
	case err == nil:
		return nil
	case key == "" || key == "parameters" || key == "data": // too broad to help in a message
		return AtKeyUnnamed(key, err)
	}
	return Mark(keyError{key, strings.TrimPrefix(key, "parameters.") + ": ", err})
}

// AtKeyf is [AtKey] with a formatted error.
func AtKeyf(key, format string, args ...any) error { return AtKey(key, fmt.Errorf(format, args...)) }

// AtKeyUnnamed is [AtKey] for an error whose message needs no key before it.
func AtKeyUnnamed(key string, err error) error { return Mark(keyError{key: key, err: err}) }

// Key returns the key of a study that caused err, and false if none is known.
func Key(err error) (string, bool) {
	e, ok := errors.AsType[keyError](err)
	return e.key, ok
}

// Overlaps reports whether a key is one of the others, or lies above or below one. The key "" is
// the whole study.
func Overlaps(key string, others []string) bool {
	isWithin := func(inner, outer string) bool { return outer == "" || strings.HasPrefix(inner+".", outer+".") }
	return slices.ContainsFunc(others, func(other string) bool { return isWithin(key, other) || isWithin(other, key) })
}
