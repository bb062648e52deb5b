// Package download fetches files whose checksum is known.
package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// A File says where to download a file from, and where to put it.
type File struct {
	Path   string   // with slashes, relative to the folder given to Ensure
	SHA256 string   // in hexadecimal
	URLs   []string // mirrors, tried in order
}

// A Client downloads files. The zero value is usable.
type Client struct {
	Progress func(file string, done, total int64) // total is -1 when unknown

	retryDelay  time.Duration // 0 means defaultRetryDelay
	idleTimeout time.Duration // 0 means defaultIdleTimeout
}

const (
	maxAttempts        = 3                // how often a mirror is tried
	defaultRetryDelay  = time.Second      // before the second attempt; it doubles after that
	defaultIdleTimeout = 30 * time.Second // how long a server may be silent
	maxBytes           = 256 << 20        // far above any known file
)

// permanentError marks a failure that asking the same mirror again would not fix.
type permanentError struct{ error }

// Ensure leaves a file with the right checksum at its place under dir, downloading it if need be.
// The file gets its name only once it is whole, verified and synced.
func (c Client) Ensure(ctx context.Context, dir string, file File) error {
	dest := filepath.Join(dir, filepath.FromSlash(file.Path))
	if hasChecksum(dest, file.SHA256) {
		return nil
	}
	part, err := createTempFile(dest)
	if err != nil {
		return usererr.Errorf("cannot download %s: %w; choose a --data-dir that can be written", dest, err)
	}
	defer os.Remove(part.Name())
	defer part.Close()
	if err := c.tryMirrors(ctx, part, file); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("could not download %s (%w); get the file another way, and save it as %s (its SHA-256 is %s)",
			path.Base(file.Path), err, dest, file.SHA256)
	}
	if err := errors.Join(part.Chmod(0o644), part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), dest)
}

func createTempFile(dest string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(dest), 0o755); err != nil {
		return nil, err
	}
	return os.CreateTemp(filepath.Dir(dest), "."+filepath.Base(dest)+".*.part")
}

func hasChecksum(path, want string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == want
}

func (c Client) tryMirrors(ctx context.Context, part *os.File, file File) error {
	failures := make([]error, len(file.URLs))
	for attempt := range maxAttempts {
		for i, url := range file.URLs {
			if _, ok := errors.AsType[permanentError](failures[i]); ok {
				continue
			}
			if attempt > 0 {
				select {
				case <-time.After(cmp.Or(c.retryDelay, defaultRetryDelay) << (attempt - 1)):
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			failures[i] = c.get(ctx, part, url, file)
			if failures[i] == nil {
				return nil
			}
		}
	}
	reasons := make([]string, len(failures))
	for i, err := range failures {
		reasons[i] = fmt.Sprintf("%s: %v", file.URLs[i], err)
	}
	return errors.New(strings.Join(reasons, "; "))
}

// get replaces the content of part with the download.
func (c Client) get(ctx context.Context, part *os.File, url string, file File) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idleTimeout := cmp.Or(c.idleTimeout, defaultIdleTimeout)
	idleTimer := time.AfterFunc(idleTimeout, func() { cancel(fmt.Errorf("no answer for %v", idleTimeout)) })
	defer idleTimer.Stop()

	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return permanentError{err}
	}
	// Otherwise a .gz file served with Content-Encoding: gzip would arrive unpacked.
	req.Header.Set("Accept-Encoding", "identity")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return cmp.Or(context.Cause(ctx), errors.Unwrap(err), err)
	}
	defer resp.Body.Close()
	switch code := resp.StatusCode; {
	case code >= 500, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		return errors.New(resp.Status)
	case code != http.StatusOK:
		return permanentError{errors.New(resp.Status)}
	}
	if err := part.Truncate(0); err != nil {
		return permanentError{err}
	}
	var done int64
	progress := writerFunc(func(p []byte) {
		idleTimer.Reset(idleTimeout)
		done += int64(len(p))
		if c.Progress != nil {
			c.Progress(path.Base(file.Path), done, resp.ContentLength)
		}
	})
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(part, 0), sum, progress), io.LimitReader(resp.Body, maxBytes)); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != file.SHA256 {
		return fmt.Errorf("wrong checksum: the %d bytes received have SHA-256 %s", done, got)
	}
	return nil
}

type writerFunc func(p []byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}
