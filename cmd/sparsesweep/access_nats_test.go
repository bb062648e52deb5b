//go:build unix

package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
)

// must panics on an error in making keys, which has no cause that a test could name.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// selfSigned returns the files of a certificate for 127.0.0.1 that is its own authority.
func selfSigned(t *testing.T) (cert, key string) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "sparsesweep test"
	der := must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))
	return tempFile(t, "cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		tempFile(t, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
}

func TestTLSSecuresHTTPAndTheEmbeddedNATSServer(t *testing.T) {
	cert, key := selfSigned(t)
	other, otherKey := selfSigned(t)
	s := startService(t, "SPARSESWEEP_TLS_CERT="+cert, "SPARSESWEEP_TLS_KEY="+key, "SPARSESWEEP_TOKEN="+rightToken)
	t.Setenv("SPARSESWEEP_TOKEN", rightToken)

	wantRefusal(t, "--tls-ca", "status", "--server", s.url)
	wantRefusal(t, "--tls-ca", "status", "--server", s.url, "--tls-ca", other)
	wantRefusal(t, "https://", "status", "--server", strings.Replace(s.url, "https:", "http:", 1))
	wantRefusal(t, "--tls-ca", "worker", "--nats", s.nats)
	wantRefusal(t, "--tls-ca", "worker", "--nats", s.nats, "--tls-ca", other)
	wantRefusal(t, "--token", "worker", "--nats", s.nats, "--tls-ca", cert, "--token", wrongToken)

	launch(t, "worker", "--nats", "tls://"+s.nats, "--tls-ca", cert)
	finishTinyStudy(t, "--server", s.url, "--tls-ca", cert)
	invoke(t, exitDone, "health", "--server", s.url, "--tls-ca", cert)

	listen := []string{"coordinator", "--listen=127.0.0.1:0", "--nats-listen=127.0.0.1:0", "--tls-cert", cert}
	wantRefusal(t, "go together", listen...)
	wantRefusal(t, "does not match", append(listen, "--tls-key", otherKey)...)
	wantRefusal(t, "--tls-key should name a file", append(listen, "--tls-key", "-----BEGIN PRIVATE KEY-----"+secretMark)...)

	// A worker that asks for TLS never falls back to sending its token in the clear.
	plain := startService(t)
	wantRefusal(t, "offers no TLS", "worker", "--nats", "tls://"+plain.nats)
	wantRefusal(t, "offers no TLS", "worker", "--nats", plain.nats, "--tls-ca", cert)
}

// externalNATS starts a server with JetStream from a configuration, and returns its address.
func externalNATS(t *testing.T, config string) string {
	options, err := server.ProcessConfigFile(tempFile(t, "nats.conf", []byte(config)))
	if err != nil {
		t.Fatal(err)
	}
	options.Host, options.Port, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
	options.JetStream, options.StoreDir = true, t.TempDir()
	s, err := server.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server did not start")
	}
	return s.Addr().String()
}

// operatorMode returns a server's configuration that trusts one account, and a function that
// issues credentials in that account's name, signed by its key or by a stranger's.
func operatorMode(t *testing.T) (config string, issue func(genuine bool) string) {
	operator, system, account := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount())
	systemClaims, claims := jwt.NewAccountClaims(must(system.PublicKey())), jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	config = fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload: {%[2]s: %[3]q, %s: %q}",
		must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
		systemClaims.Subject, must(systemClaims.Encode(operator)), claims.Subject, must(claims.Encode(operator)))
	return config, func(genuine bool) string {
		user, signer := must(nkeys.CreateUser()), account
		if !genuine {
			signer = must(nkeys.CreateAccount())
		}
		userClaims := jwt.NewUserClaims(must(user.PublicKey()))
		if !genuine {
			userClaims.IssuerAccount = claims.Subject
		}
		return tempFile(t, "user.creds", must(jwt.FormatUserConfig(must(userClaims.Encode(signer)), must(user.Seed()))))
	}
}

func TestExternalNATSTakesTheUsualCredentials(t *testing.T) {
	user, stranger := must(nkeys.CreateUser()), must(nkeys.CreateUser())
	seed := tempFile(t, "user.nk", must(user.Seed()))
	operator, issue := operatorMode(t)
	cert, key := selfSigned(t)
	otherCert, otherKey := selfSigned(t)

	// A login is variables, in which ADDRESS stands for the server.
	type login []string
	for _, c := range []struct {
		name, config string
		right        login
		wrong        []login
	}{
		{
			"token", fmt.Sprintf("authorization {token: %q}", rightToken), login{"NATS_TOKEN=" + rightToken},
			[]login{{}, {"NATS_TOKEN=" + wrongToken}, {"NATS_NKEY=" + seed}},
		},
		{
			"password", fmt.Sprintf(`authorization {user: lab, password: "a@b/,%s"}`, secretMark),
			login{"NATS=nats://lab:a%40b%2F%2C" + secretMark + "@ADDRESS"},
			[]login{{}, {"NATS=nats://lab:" + wrongToken + "@ADDRESS"}},
		},
		{
			"nkey", fmt.Sprintf("authorization {users: [{nkey: %s}]}", must(user.PublicKey())), login{"NATS_NKEY=" + seed},
			[]login{{}, {"NATS_NKEY=" + tempFile(t, "stranger.nk", must(stranger.Seed()))}, {"NATS_NKEY=" + cert}},
		},
		{
			"credentials", operator, login{"NATS_CREDS=" + issue(true)},
			[]login{{}, {"NATS_CREDS=" + issue(false)}, {"NATS_CREDS=" + cert}, {"NATS_CREDS=" + issue(true), "NATS_NKEY=" + seed}},
		},
		{
			"certificate", fmt.Sprintf("tls {cert_file: %[1]q, key_file: %q, ca_file: %[1]q, verify: true, timeout: 30}", cert, key),
			login{"TLS_CA=" + cert, "NATS_TLS_CERT=" + cert, "NATS_TLS_KEY=" + key},
			[]login{{"TLS_CA=" + otherCert, "NATS_TLS_CERT=" + otherCert, "NATS_TLS_KEY=" + otherKey}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			address := externalNATS(t, c.config)
			with := func(l login, args ...string) []string {
				words := []string{"SPARSESWEEP_NATS=" + address}
				for _, variable := range l {
					words = append(words, "SPARSESWEEP_"+strings.Replace(variable, "ADDRESS", address, 1))
				}
				return slices.Concat(words, args)
			}
			for _, l := range c.wrong {
				wantRefusal(t, "; ", with(l, "worker")...)
			}
			wantRefusal(t, "NATS at "+address, with(c.wrong[0], "coordinator", "--listen=127.0.0.1:0")...)

			url := awaitLog(t, launch(t, with(c.right, "coordinator", "--listen=127.0.0.1:0")...), `url=(\S+)`)
			launch(t, with(c.right, "worker")...)
			submit := launch(t, "submit", "--wait", "--server", url, tinyStudies(t, fixture.Tiny("tiny", 1, 2)))
			if status := submit.Wait(t); status != exitDone {
				t.Errorf("the study ended with status %d", status)
			}
		})
	}
}
