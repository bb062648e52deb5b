//go:build unix

package deployments

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/testenv"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
)

// The token starts like a number, which trips NATS's parser, and the password would break a URL.
const (
	token    = "12e4ab-secret-token"
	password = "a@b/c:d?secret"
)

// container is what a deployment says about one process.
type container struct {
	host   string // the name by which others reach it
	args   []string
	env    map[string]string
	check  []string          // the command of its health check
	probes []string          // or the URLs
	files  map[string]string // the file of this repository that is mounted at a path
}

// cluster is a whole deployment.
type cluster struct{ postgres, nats, coordinator, worker container }

// localHost runs a cluster's containers as processes. It changes nothing in their arguments, variables
// and files but addresses, which it maps to free loopback ports, and the paths of mounts.
type localHost struct {
	t     *testing.T
	hosts map[string]string // by the port within the cluster, who listens there
	ports map[string]int    // and the port that stands in for it
}

var addressPattern = regexp.MustCompile(`([\w.-]*):(\d{4})\b`)

func (s localHost) local(c container, text string) string {
	return addressPattern.ReplaceAllStringFunc(text, func(address string) string {
		host, port, _ := strings.Cut(address, ":")
		own := s.hosts[port] == c.host && (host == "0.0.0.0" || host == "127.0.0.1")
		if s.ports[port] == 0 || host != s.hosts[port] && !own {
			s.t.Fatalf("%s uses %s, where nothing listens", c.host, address)
		}
		return "127.0.0.1:" + strconv.Itoa(s.ports[port])
	})
}

// command has the container's variables and no others.
func (s localHost) command(c container, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program)
	cmd.Dir, cmd.Env = s.t.TempDir(), []string{"GOMAXPROCS=1"} // as if the container had one core
	for _, arg := range args {
		cmd.Args = append(cmd.Args, s.local(c, arg))
	}
	for name, value := range c.env {
		cmd.Env = append(cmd.Env, name+"="+s.local(c, value))
	}
	return cmd
}

// awaitHealth waits until a container passes its own checks.
func (s localHost) awaitHealth(c container, p *testenv.Process) {
	s.t.Helper()
	urls := c.probes
	if len(c.check) > 0 && c.check[0] == "wget" {
		urls = c.check[len(c.check)-1:]
	} else if len(urls) == 0 && (len(c.check) == 0 || c.check[0] != "sparsesweep") {
		s.t.Fatalf("%s has the health check %q, which its image cannot run", c.host, c.check)
	}
	testenv.Eventually(s.t, "the health of "+c.host, func() bool {
		if p.Exited() {
			s.t.Fatalf("%s has ended", c.host)
		}
		if len(urls) == 0 {
			return s.command(c, testenv.Binary(s.t), c.check[1:]...).Run() == nil
		}
		return !slices.ContainsFunc(urls, func(url string) bool { return statusOf(s.local(c, url)) != http.StatusOK })
	})
}

func statusOf(url string) int {
	response, err := http.Get(url)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

// startPostgres starts a server that asks every role but the tests' own for a password, and
// returns the tests' connection settings.
func startPostgres(t *testing.T) *pgx.ConnConfig {
	rules, err := os.CreateTemp("/tmp", "sparsesweep-hba") // where the server's user can read it
	must(t, err)
	t.Cleanup(func() { os.Remove(rules.Name()) })
	_, err = rules.WriteString("host all test 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n")
	must(t, err, rules.Chmod(0o644), rules.Close())
	config, err := pgx.ParseConfig(testenv.StartPostgres(t, "hba_file="+rules.Name()).Database(t))
	must(t, err)
	return config
}

func connect(t *testing.T, server *pgx.ConnConfig, user, password, database string) *pgx.Conn {
	t.Helper()
	config := server.Copy()
	config.User, config.Password, config.Database = user, password, database
	conn, err := pgx.ConnectConfig(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func execute(t *testing.T, conn *pgx.Conn, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := conn.Exec(t.Context(), statement); err != nil {
			t.Fatalf("%.80s: %v", statement, err)
		}
	}
}

// initPostgres does what the Postgres image does at its first start.
func initPostgres(t *testing.T, server *pgx.ConnConfig, c container) {
	user, password, database := c.env["POSTGRES_USER"], c.env["POSTGRES_PASSWORD"], c.env["POSTGRES_DB"]
	execute(t, connect(t, server, server.User, "", server.Database),
		fmt.Sprintf("CREATE ROLE %s SUPERUSER LOGIN PASSWORD '%s'", user, password),
		fmt.Sprintf("CREATE DATABASE %s OWNER %s", database, user))
	execute(t, connect(t, server, user, password, database), read(t, c.files["/docker-entrypoint-initdb.d/analyst.sql"]))
}

func (s localHost) startNATS(c container) *testenv.Process {
	args := slices.Clone(c.args)
	path := &args[len(args)-1]
	config := read(s.t, c.files[*path])
	if !strings.Contains(config, `listen: "0.0.0.0:4222"`) || !strings.Contains(config, `store_dir: "/data"`) {
		s.t.Fatal("the NATS configuration lacks the address or the folder that the test replaces")
	}
	*path = filepath.Join(s.t.TempDir(), "nats.conf")
	config = strings.Replace(s.local(c, config), `"/data"`, strconv.Quote(s.t.TempDir()), 1)
	must(s.t, os.WriteFile(*path, []byte(config), 0o600))
	return testenv.Start(s.t, s.command(c, testenv.NATSBinary(s.t), args...))
}

// runLocally runs a cluster with two workers, has it finish a study, and stops it.
func runLocally(t *testing.T, c cluster) {
	program, server := testenv.Binary(t), startPostgres(t)
	initPostgres(t, server, c.postgres)
	s := localHost{
		t:     t,
		hosts: map[string]string{"5432": c.postgres.host, "4222": c.nats.host, "8222": c.nats.host, "8080": c.coordinator.host},
		ports: map[string]int{"5432": int(server.Port), "4222": testenv.FreePort(t), "8222": testenv.FreePort(t), "8080": testenv.FreePort(t)},
	}
	if !slices.Contains(c.coordinator.args, "--listen=0.0.0.0:8080") {
		t.Fatal("the coordinator cannot be reached from outside its container")
	}
	s.awaitHealth(c.nats, s.startNATS(c.nats))
	var processes []*testenv.Process
	var folders []string
	for _, c := range []container{c.worker, c.worker, c.coordinator} {
		cmd := s.command(c, program, c.args...)
		processes, folders = append(processes, testenv.Start(t, cmd)), append(folders, cmd.Dir)
	}
	s.awaitHealth(c.coordinator, processes[2])

	// Commands work inside the coordinator's container without any flag.
	inside := func(args ...string) *exec.Cmd { return s.command(c.coordinator, program, args...) }
	testenv.Eventually(t, "two workers", func() bool {
		return processes[0].Exited() || len(printed[store.Worker](t, inside("workers"))) == 2
	})
	run(t, 0, inside("submit", "--wait", writeStudies(t, fixture.Tiny("tiny", 1, 8))))
	var succeeded int
	execute(t, connect(t, server, server.User, "", server.Database), "ALTER ROLE sparsesweep_analyst PASSWORD 'reader'")
	must(t, connect(t, server, "sparsesweep_analyst", "reader", c.postgres.env["POSTGRES_DB"]).
		QueryRow(t.Context(), "SELECT count(*) FROM results WHERE state = 'succeeded'").Scan(&succeeded))
	if succeeded != 8 {
		t.Errorf("%d trials have succeeded, want 8", succeeded)
	}

	run(t, 2, inside("status", "--token=wrong"))
	run(t, 2, s.command(container{}, program, c.worker.args...))

	for i, p := range processes {
		p.Signal(syscall.SIGTERM)
		if status := p.Wait(t); status != 0 || strings.Contains(p.Output(), "secret") {
			t.Errorf("SIGTERM ended a process with status %d, or it has logged a secret", status)
		}
		if files, _ := os.ReadDir(folders[i]); len(files) > 0 {
			t.Errorf("a container with a read-only file system has written %v", files)
		}
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// writeStudies writes studies into one file, beside the data of fixture.TinyData.
func writeStudies(t *testing.T, studies ...string) string {
	dir := t.TempDir()
	fixture.WriteTiny(t, dir)
	path := filepath.Join(dir, "my study.yaml")
	must(t, os.WriteFile(path, []byte(strings.Join(studies, "---\n")), 0o600))
	return path
}

// run runs a command that has to end with the given status.
func run(t *testing.T, status int, cmd *exec.Cmd) (stdout, stderr string) {
	t.Helper()
	var out bytes.Buffer
	cmd.Stdout = &out
	p := testenv.Start(t, cmd)
	if got := p.Wait(t); got != status {
		t.Fatalf("%q ended with status %d, want %d", cmd.Args[1:], got, status)
	}
	return out.String(), p.Output()
}

// printed runs a command that prints rows.
func printed[T any](t *testing.T, cmd *exec.Cmd) (rows []T) {
	t.Helper()
	cmd.Args = append(cmd.Args, "--format=json")
	out, _ := run(t, 0, cmd)
	must(t, json.Unmarshal([]byte(out), &rows))
	return rows
}
