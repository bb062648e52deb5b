package netwatch

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
)

// CertificateHint says what to do about an error in verifying a certificate, and is "" for any other.
func CertificateHint(err error) string {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); !ok {
		return ""
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "use a host name that the certificate has, or add this one to its subjectAltName"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "renew the certificate, or check this machine's clock"
	}
	return "name the certificate's authority with --tls-ca"
}
