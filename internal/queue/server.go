package queue

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// ServerOptions configure an embedded NATS server.
type ServerOptions struct {
	// Dir gets the JetStream store. The server does not lock it, so the caller must.
	Dir string
	// Listen is a host and port. When it is empty, only this process can connect.
	Listen string
	Token  string
	TLS    *tls.Config
}

// Server is a NATS server with JetStream, inside this process.
type Server struct {
	server *server.Server
	token  string
}

// StartServer starts a server and waits until it takes connections.
func StartServer(options ServerOptions, log *slog.Logger) (*Server, error) {
	config := &server.Options{
		ServerName: "sparsesweep", JetStream: true, StoreDir: options.Dir, Authorization: options.Token,
		DontListen: options.Listen == "", NoSigs: true, DisableJetStreamBanner: true,
	}
	if options.Listen != "" {
		host, portText, err := net.SplitHostPort(options.Listen)
		port, portErr := strconv.ParseUint(portText, 10, 16)
		if err != nil || portErr != nil {
			return nil, usererr.Errorf("--nats-listen %q should be a host and a port, such as 127.0.0.1:4222", options.Listen)
		}
		config.Host, config.Port = host, int(port)
		if port == 0 {
			config.Port = server.RANDOM_PORT
		}
		config.TLSConfig, config.TLS, config.TLSTimeout = options.TLS, options.TLS != nil, 10
	}
	s, err := server.NewServer(config)
	if err != nil {
		return nil, fmt.Errorf("configuring the embedded NATS server: %w", err)
	}
	logger := &serverLogger{log: log}
	s.SetLogger(logger, false, false)
	s.Start()
	for deadline := time.Now().Add(time.Minute); !s.ReadyForConnections(25 * time.Millisecond); {
		fatal := logger.fatal.Load()
		if fatal == nil && time.Now().After(deadline) {
			fatal = new(errors.New("it did not start within a minute"))
		}
		if fatal != nil {
			s.Shutdown()
			if strings.Contains((*fatal).Error(), "listening on port") {
				*fatal = fmt.Errorf("%w; choose another address with --nats-listen", *fatal)
			}
			return nil, fmt.Errorf("starting the embedded NATS server: %w", *fatal)
		}
	}
	return &Server{s, options.Token}, nil
}

// Address returns the host and port that the server listens on, or "".
func (s *Server) Address() string {
	if address := s.server.Addr(); address != nil {
		return address.String()
	}
	return ""
}

// InProcess returns the options with which this process connects, bypassing the network.
func (s *Server) InProcess() []nats.Option {
	return []nats.Option{nats.InProcessServer(s.server), nats.Token(s.token)}
}

// Close stops the server.
func (s *Server) Close() {
	s.server.Shutdown()
	s.server.WaitForShutdown()
}

// serverLogger passes on the server's warnings and errors, and keeps its last fatal one.
type serverLogger struct {
	log   *slog.Logger
	fatal atomic.Pointer[error]
}

func (l *serverLogger) Fatalf(format string, v ...any) {
	l.fatal.Store(new(fmt.Errorf(format, v...)))
	l.Errorf(format, v...)
}

func (l *serverLogger) Errorf(format string, v ...any) {
	l.log.Warn("embedded NATS server", "message", fmt.Sprintf(format, v...))
}

func (l *serverLogger) Warnf(format string, v ...any) {
	l.log.Debug("embedded NATS server", "message", fmt.Sprintf(format, v...))
}

func (*serverLogger) Noticef(string, ...any) {}
func (*serverLogger) Debugf(string, ...any)  {}
func (*serverLogger) Tracef(string, ...any)  {}
