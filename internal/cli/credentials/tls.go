// Package credentials loads the certificates, keys and tokens that flags name. Its errors name the
// flag at fault, and never show a secret.
package credentials

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// ClientTLS trusts the certificate authority in a PEM file. With no file it returns nil, which
// stands for the system's authorities.
func ClientTLS(caFile string) (*tls.Config, error) {
	if caFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, usererr.Errorf("--tls-ca: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, usererr.Errorf("--tls-ca: %s holds no PEM certificate", caFile)
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

// ServerTLS serves with a certificate. It returns nil if no file is named.
func ServerTLS(pair KeyPair) (*tls.Config, error) {
	certificates, err := pair.load("--tls")
	if certificates == nil {
		return nil, err
	}
	return &tls.Config{Certificates: certificates, MinVersion: tls.VersionTLS12}, nil
}

// KeyPair names the PEM files of a certificate and its key.
type KeyPair struct{ CertFile, KeyFile string }

// load returns nil if neither file is named. The files come from the flags PREFIX-cert and PREFIX-key.
func (k KeyPair) load(prefix string) ([]tls.Certificate, error) {
	if k == (KeyPair{}) {
		return nil, nil
	}
	if k.CertFile == "" || k.KeyFile == "" {
		return nil, usererr.Errorf("%[1]s-cert and %[1]s-key go together", prefix)
	}
	cert, err := readSecret(prefix+"-cert", k.CertFile)
	if err != nil {
		return nil, err
	}
	key, err := readSecret(prefix+"-key", k.KeyFile)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, usererr.Errorf("%[1]s-cert and %[1]s-key: %[2]w", prefix, err)
	}
	return []tls.Certificate{pair}, nil
}

// readSecret reads a file that may hold a key. Its error leaves out the file's name, because a
// user may have given the key itself instead.
func readSecret(flag, file string) ([]byte, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, usererr.Errorf("%s should name a file that can be read: %w", flag, errors.Unwrap(err))
	}
	return content, nil
}
