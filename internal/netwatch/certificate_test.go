package netwatch

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestEachFaultOfACertificateHasItsHint(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	for want, config := range map[string]*tls.Config{
		"--tls-ca":  {RootCAs: x509.NewCertPool()},
		"host name": {RootCAs: roots, ServerName: "other.test"},
		"renew":     {RootCAs: roots, Time: func() time.Time { return server.Certificate().NotAfter.Add(time.Hour) }},
	} {
		if _, err := tls.Dial("tcp", server.Listener.Addr().String(), config); !strings.Contains(CertificateHint(err), want) {
			t.Errorf("%v: got %q, want %q in it", err, CertificateHint(err), want)
		}
	}
	if got := CertificateHint(io.EOF); got != "" {
		t.Errorf("another error gets %q", got)
	}
}
