package credentials

import (
	"cmp"
	"crypto/tls"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// NATS says how to log in to a NATS server. Every field may be empty.
type NATS struct {
	Token       string // sent only without CredsFile and SeedFile
	CredsFile   string
	SeedFile    string
	CAFile      string
	Certificate KeyPair
}

// Options reads the files, and returns the options of a connection.
func (n NATS) Options() ([]nats.Option, error) {
	login, err := n.login()
	if err != nil {
		return nil, err
	}
	config, err := ClientTLS(n.CAFile)
	if err != nil {
		return nil, err
	}
	certificates, err := n.Certificate.load("--nats-tls")
	if err != nil {
		return nil, err
	}
	if config == nil && certificates == nil {
		return []nats.Option{login}, nil
	}
	config = cmp.Or(config, &tls.Config{MinVersion: tls.VersionTLS12})
	config.Certificates = certificates
	return []nats.Option{login, nats.Secure(config)}, nil
}

func (n NATS) login() (nats.Option, error) {
	switch {
	case n.CredsFile != "" && n.SeedFile != "":
		return nil, usererr.Errorf("--nats-creds and --nats-nkey are two ways to log in; give one of them")
	case n.CredsFile != "":
		return nats.UserCredentials(n.CredsFile), checkSeed("--nats-creds", n.CredsFile)
	case n.SeedFile != "":
		if err := checkSeed("--nats-nkey", n.SeedFile); err != nil {
			return nil, err
		}
		return nats.NkeyOptionFromSeed(n.SeedFile)
	}
	return nats.Token(n.Token), nil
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
