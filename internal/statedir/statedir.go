// Package statedir guards the folder of local state, --dir: one process at a time runs a coordinator
// there, and others reach it through a socket in the folder.
package statedir

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const (
	lockFile   = "coordinator.lock"
	holderFile = "coordinator.txt"
	socketFile = "coordinator.sock"
)

// ErrLocked is wrapped by the error for a folder that another process has locked.
var ErrLocked = errors.New("is in use")

// Dir is a folder that this process has locked.
type Dir struct {
	path string
	lock *flock.Flock
}

// Lock creates and locks a folder. The purpose, such as "sparsesweep run", tells others who has it.
func Lock(dir, purpose string) (*Dir, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, usererr.Errorf("cannot use --dir: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o666))
	granted, err := lock.TryLock()
	if err != nil {
		return nil, usererr.Errorf("cannot lock --dir %s: %w", dir, err)
	}
	if !granted {
		return nil, usererr.Errorf("%s %w by %s; wait for it to end, or choose another --dir", dir, ErrLocked, Holder(dir))
	}
	host, _ := os.Hostname()
	holder := fmt.Sprintf("%s (pid %d on %s, since %s)\n", purpose, os.Getpid(), host, time.Now().Format(time.DateTime))
	if err := os.WriteFile(filepath.Join(dir, holderFile), []byte(holder), 0o666); err != nil {
		return nil, errors.Join(usererr.Errorf("cannot use --dir: %w", err), lock.Close())
	}
	return &Dir{dir, lock}, nil
}

// Holder describes the process that has locked a folder.
func Holder(dir string) string {
	holder, err := os.ReadFile(filepath.Join(dir, holderFile))
	if err != nil || len(holder) == 0 {
		return "another process"
	}
	return strings.TrimSpace(string(holder))
}

// Close unlocks the folder.
func (d *Dir) Close() error {
	_ = os.Remove(filepath.Join(d.path, socketFile)) // there may be none
	return errors.Join(os.Remove(filepath.Join(d.path, holderFile)), d.lock.Close())
}

// Listen opens the folder's socket, which only this user can connect to.
func (d *Dir) Listen() (net.Listener, error) {
	_ = os.Remove(filepath.Join(d.path, socketFile)) // left by a process that was killed
	path, done, err := socketPath(d.path)
	if err != nil {
		return nil, err
	}
	defer done()
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Dial connects to the coordinator that has locked a folder.
func Dial(ctx context.Context, dir string) (net.Conn, error) {
	path, done, err := socketPath(dir)
	if err != nil {
		return nil, err
	}
	defer done()
	return new(net.Dialer).DialContext(ctx, "unix", path)
}

// socketPath returns a path to the socket that is short enough for a socket address, until done
// is called.
func socketPath(dir string) (path string, done func(), err error) {
	const longest = 100
	path = filepath.Join(dir, socketFile)
	if len(path) <= longest {
		return path, func() {}, nil
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", nil, err
	}
	short, err := os.MkdirTemp("/tmp", "sparsesweep")
	if err != nil {
		return "", nil, err
	}
	done = func() { os.RemoveAll(short) }
	if err := os.Symlink(dir, filepath.Join(short, "dir")); err != nil {
		done()
		return "", nil, err
	}
	return filepath.Join(short, "dir", socketFile), done, nil
}
