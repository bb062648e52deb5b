package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func addAuthorityFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVar(file, "tls-ca", "", "trust the servers' certificates by the authority in this PEM `file`")
}

// clientTLS returns nil, which stands for the system's authorities, when no file is named.
func clientTLS(authority string) (*tls.Config, error) {
	if authority == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(authority)
	if err != nil {
		return nil, usererr.Errorf("--tls-ca: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, usererr.Errorf("--tls-ca: %s holds no PEM certificate", authority)
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

// readSecret reads a file that may hold a key. Its error leaves out the file's name, in whose
// place a slip may have put the key itself.
func readSecret(flag, file string) ([]byte, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, usererr.Errorf("%s should name a file that can be read: %w", flag, errors.Unwrap(err))
	}
	return content, nil
}

// keyPair is the flags PREFIX-cert and PREFIX-key.
type keyPair struct{ prefix, cert, key string }

func (k *keyPair) add(cmd *cobra.Command, prefix, usage string) {
	k.prefix = prefix
	cmd.Flags().StringVar(&k.cert, prefix+"-cert", "", usage)
	cmd.Flags().StringVar(&k.key, prefix+"-key", "", "the PEM `file` with the key of --"+prefix+"-cert")
}

// load returns no certificate when neither flag is set.
func (k *keyPair) load() ([]tls.Certificate, error) {
	if k.cert == "" && k.key == "" {
		return nil, nil
	}
	if k.cert == "" || k.key == "" {
		return nil, usererr.Errorf("--%[1]s-cert and --%[1]s-key go together", k.prefix)
	}
	cert, err := readSecret("--"+k.prefix+"-cert", k.cert)
	if err != nil {
		return nil, err
	}
	key, err := readSecret("--"+k.prefix+"-key", k.key)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, usererr.Errorf("--%[1]s-cert and --%[1]s-key: %[2]w", k.prefix, err)
	}
	return []tls.Certificate{pair}, nil
}

// serverFlags guard what a coordinator listens on.
type serverFlags struct {
	token string
	pair  keyPair
}

func addServerFlags(cmd *cobra.Command) *serverFlags {
	f := &serverFlags{}
	cmd.Flags().StringVar(&f.token, "token", "", "the `token` that clients and workers must give; needed off loopback")
	f.pair.add(cmd, "tls", "serve with TLS, from the certificate in this PEM `file`")
	return f
}

func (f *serverFlags) tls() (*tls.Config, error) {
	certificates, err := f.pair.load()
	if certificates == nil {
		return nil, err
	}
	return &tls.Config{Certificates: certificates, MinVersion: tls.VersionTLS12}, nil
}

// natsFlags say how to reach a NATS server.
type natsFlags struct {
	url, token, credentials, seed, authority string
	pair                                     keyPair
}

func addNATSFlags(cmd *cobra.Command, usage string) *natsFlags {
	f := &natsFlags{}
	cmd.Flags().StringVar(&f.url, "nats", "", usage)
	cmd.Flags().StringVar(&f.token, "nats-token", "", "the `token` of an external NATS server")
	cmd.Flags().StringVar(&f.credentials, "nats-creds", "", "a NATS credentials `file`")
	cmd.Flags().StringVar(&f.seed, "nats-nkey", "", "a `file` with a NATS NKey seed")
	f.pair.add(cmd, "nats-tls", "show NATS the client certificate in this PEM `file`")
	addAuthorityFlag(cmd, &f.authority)
	return f
}

// identity returns how to log in. The coordinator's token is sent only if no flag says otherwise.
func (f *natsFlags) identity(token string) (nats.Option, error) {
	switch {
	case f.credentials != "" && f.seed != "":
		return nil, usererr.Errorf("--nats-creds and --nats-nkey are two ways to log in; give one of them")
	case f.credentials != "":
		return nats.UserCredentials(f.credentials), checkSeed("--nats-creds", f.credentials)
	case f.seed != "":
		if err := checkSeed("--nats-nkey", f.seed); err != nil {
			return nil, err
		}
		return nats.NkeyOptionFromSeed(f.seed)
	}
	return nats.Token(cmp.Or(f.token, token)), nil
}

// checkSeed refuses a file without a user's NKey seed, which would otherwise look like an outage.
func checkSeed(flag, file string) error {
	content, err := readSecret(flag, file)
	if err != nil {
		return err
	}
	if _, err := nkeys.ParseDecoratedUserNKey(content); err != nil {
		return usererr.Errorf("%s: %s holds no seed of a NATS user; such a seed starts with SU", flag, file)
	}
	return nil
}

// options returns how to connect.
func (f *natsFlags) options(token string) ([]nats.Option, error) {
	identity, err := f.identity(token)
	if err != nil {
		return nil, err
	}
	options := []nats.Option{identity}
	config, err := clientTLS(f.authority)
	if err != nil {
		return nil, err
	}
	certificates, err := f.pair.load()
	if err != nil {
		return nil, err
	}
	if config != nil || certificates != nil {
		config = cmp.Or(config, &tls.Config{MinVersion: tls.VersionTLS12})
		config.Certificates = certificates
		options = append(options, nats.Secure(config))
	}
	return options, nil
}
