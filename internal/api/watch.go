package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/netwatch"
)

// roundTrip makes one request, which fails with [netwatch.ErrFrozen] if the coordinator freezes
// before the end of its answer. It has no time limit: it lasts for as long as bytes move, or the
// coordinator answers on /healthz.
func (c *Client) roundTrip(ctx context.Context, method, server, path string, body []byte) (*http.Response, error) {
	ctx, end := context.WithCancelCause(ctx)
	request, err := c.newRequest(ctx, method, server+path)
	if err != nil {
		end(nil)
		return nil, err
	}
	delay := netwatch.ProbeDelay(ctx)
	watchdog := netwatch.NewWatchdog(delay,
		func() bool { return c.frozen(ctx, server, 2*delay) },
		func() { end(frozenError(server)) })
	if len(body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) {
			return io.NopCloser(watchedUpload{bytes.NewReader(body), watchdog}), nil
		}
		request.Body, _ = request.GetBody()
		request.ContentLength = int64(len(body))
	}

	watchdog.Begin()
	response, err := c.http.Do(request)
	watchdog.End()
	if err != nil {
		defer end(nil)
		return nil, orFrozen(ctx, err)
	}
	response.Body = watchedDownload{response.Body, watchdog, ctx, end}
	return response, nil
}

func (c *Client) newRequest(ctx context.Context, method, url string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err == nil && c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return request, err
}

// frozen reports whether a coordinator leaves a health check without any answer for a time. One
// in this process runs whenever its client does.
func (c *Client) frozen(ctx context.Context, server string, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request, err := c.newRequest(ctx, http.MethodGet, server+"/healthz")
	if err != nil || c.server != nil {
		return false
	}
	response, err := c.http.Do(request)
	if err == nil {
		response.Body.Close()
	}
	return err != nil && ctx.Err() != nil
}

func frozenError(server string) error {
	return fmt.Errorf("the coordinator at %s %w; it may be stopped, frozen or cut off", server, netwatch.ErrFrozen)
}

// orFrozen returns the reason why a watchdog has ended ctx, or else err.
func orFrozen(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); errors.Is(cause, netwatch.ErrFrozen) {
		return cause
	}
	return err
}

// watchedUpload is the body of a request. The transport reads more of it once it has sent the last.
type watchedUpload struct {
	content  io.Reader
	watchdog *netwatch.Watchdog
}

func (u watchedUpload) Read(p []byte) (int, error) {
	u.watchdog.Progress()
	return u.content.Read(p)
}

// watchedDownload is the body of a response.
type watchedDownload struct {
	content  io.ReadCloser
	watchdog *netwatch.Watchdog
	ctx      context.Context
	end      context.CancelCauseFunc
}

func (d watchedDownload) Read(p []byte) (int, error) {
	d.watchdog.Begin()
	defer d.watchdog.End()
	n, err := d.content.Read(p)
	if err != nil && err != io.EOF {
		err = orFrozen(d.ctx, err)
	}
	return n, err
}

func (d watchedDownload) Close() error {
	defer d.end(nil)
	return d.content.Close()
}
