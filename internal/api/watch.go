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

// exchange makes one request, which fails with [netwatch.ErrFrozen] if the coordinator freezes
// before the end of its answer. It has no time limit: it lasts for as long as bytes move, or the
// coordinator answers on /healthz.
func (c *Client) exchange(ctx context.Context, method, server, path string, body []byte) (*http.Response, error) {
	ctx, end := context.WithCancelCause(ctx)
	request, err := c.newRequest(ctx, method, server+path)
	if err != nil {
		end(nil)
		return nil, err
	}
	limit := 2 * netwatch.Quiet()
	watch := netwatch.NewWatch(
		func() bool { return c.frozen(ctx, server, limit) },
		func() { end(frozenError(server)) })
	if len(body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(upload{bytes.NewReader(body), watch}), nil }
		request.Body, _ = request.GetBody()
		request.ContentLength = int64(len(body))
	}

	watch.Begin()
	response, err := c.http.Do(request)
	watch.End()
	if err != nil {
		defer end(nil)
		return nil, orFrozen(ctx, err)
	}
	response.Body = download{response.Body, watch, ctx, end}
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

// orFrozen returns the reason why a watch has ended ctx, or else err.
func orFrozen(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); errors.Is(cause, netwatch.ErrFrozen) {
		return cause
	}
	return err
}

// upload is the body of a request. The transport reads more of it once it has sent the last.
type upload struct {
	content io.Reader
	watch   *netwatch.Watch
}

func (u upload) Read(p []byte) (int, error) {
	u.watch.Progress()
	return u.content.Read(p)
}

// download is the body of a response.
type download struct {
	content io.ReadCloser
	watch   *netwatch.Watch
	ctx     context.Context
	end     context.CancelCauseFunc
}

func (d download) Read(p []byte) (int, error) {
	d.watch.Begin()
	defer d.watch.End()
	n, err := d.content.Read(p)
	if err != nil && err != io.EOF {
		err = orFrozen(d.ctx, err)
	}
	return n, err
}

func (d download) Close() error {
	defer d.end(nil)
	return d.content.Close()
}
