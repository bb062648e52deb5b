package coordinator

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/api"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const shortestLease = 200 * time.Millisecond

func (c Config) validate() error {
	switch {
	case c.NATS != "" && c.NATSListen != "":
		return usererr.Errorf("--nats names an external NATS server and --nats-listen embeds one; give one of them")
	case c.Dir == "" && (c.DB == "" || c.NATS == ""):
		return usererr.Errorf("--dir is empty; name a folder for the SQLite file and the embedded NATS server")
	case c.MaxDataSize < 0 || c.MaxTrialMemory < 0:
		return usererr.Errorf("--max-data-size and --max-trial-memory cannot be negative")
	case c.Lease < shortestLease:
		return usererr.Errorf("--lease is %s; it should be at least %s", c.Lease, shortestLease)
	case c.NATSReplicas < 0 || c.NATSReplicas > 5:
		return usererr.Errorf("--nats-replicas is %d; it should be from 1 to 5", c.NATSReplicas)
	case c.NATSReplicas > 1 && c.NATS == "":
		return usererr.Errorf("--nats-replicas needs a NATS cluster; name its servers with --nats")
	}
	return errors.Join(api.CheckToken(c.Token), c.checkAddress("--listen", c.Listen), c.checkAddress("--nats-listen", c.NATSListen))
}

func (c Config) checkAddress(flag, address string) error {
	if address == "" {
		return nil
	}
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return usererr.Errorf("%s %q should be a host and a port, such as 127.0.0.1:8080", flag, address)
	}
	if c.Token == "" && !api.IsLoopback(host) {
		return usererr.Errorf("%s %s is open to other machines, so it needs a token; set SPARSESWEEP_TOKEN or --token", flag, address)
	}
	return nil
}

// listen starts the HTTP API on its port, if it has one.
func (c *Coordinator) listen() (stop func(), err error) {
	if c.config.Listen == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", c.config.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	c.address = listener.Addr().String()
	scheme := "http"
	if c.config.TLS != nil {
		listener, scheme = tls.NewListener(listener, c.config.TLS), "https"
	}
	c.log.Info("serving the API and the dashboard", "url", scheme+"://"+c.address)
	return c.serve(listener, api.Guard(c.handler, c.config.Token)), nil
}

func (c *Coordinator) serve(listener net.Listener, handler http.Handler) (stop func()) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(c.log.Handler(), slog.LevelDebug),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			c.log.Error("the HTTP server has stopped", "error", err)
		}
	}()
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
	}
}
