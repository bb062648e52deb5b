//go:build unix

package main

import (
	"encoding/json"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/testenv"
)

func TestAWrongAddressIsExplained(t *testing.T) {
	s := startService(t)
	for want, args := range map[string][]string{
		"does not speak HTTP":      {"status", "--server", s.nats},
		"there is no route":        {"status", "--server", s.url + "/api/v1"},
		"create it, as with creat": {"status", "--db", strings.Replace(testenv.StartPostgres(t).Database(t), "?sslmode=disable", "x", 1)},
	} {
		if _, log := invoke(t, exitRefused, args...); !strings.Contains(log, want) || strings.Count(log, "\n") != 1 {
			t.Errorf("%q: %s", args, log)
		}
	}
	if _, log := invoke(t, exitFailed, "coordinator", "--dir", t.TempDir(), "--listen=127.0.0.1:0", "--nats-listen", s.nats); !strings.Contains(log, "another address with --nats-listen") {
		t.Errorf("a port that is taken: %s", log)
	}

	for _, test := range []struct {
		method, path, body string
		status             int
		want               string
	}{
		{"GET", "/api/v1/nosuch", "", http.StatusNotFound, "openapi.yaml"},
		{"GET", "/api/v1/studies/a/pause", "", http.StatusMethodNotAllowed, "takes POST"},
		{"POST", "/api/v1/studies", "name: a", http.StatusBadRequest, "sparsesweep submit"},
	} {
		var problem struct{ Error string }
		response, body := fetch(t, test.method, s.url+test.path, []byte(test.body))
		if json.Unmarshal(body, &problem) != nil || response.StatusCode != test.status || !strings.Contains(problem.Error, test.want) {
			t.Errorf("%s %s: status %d, %s", test.method, test.path, response.StatusCode, body)
		}
	}
}

func TestParquetIsKeptOffATerminal(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux's pseudo-terminals")
	}
	defer terminal.Close()
	var log strings.Builder
	if status := execute(t.Context(), []string{"data", "list", "--format", "parquet"}, terminal, &log); status != exitRefused || !strings.Contains(log.String(), "send it to a file") {
		t.Errorf("status %d: %s", status, &log)
	}
}
