//go:build unix

package testenv

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Root returns the folder of the module.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

var (
	sparsesweep = sync.OnceValues(func() (string, error) { return build("sparsesweep", "./cmd/sparsesweep") })
	natsServer  = sync.OnceValues(func() (string, error) { return build("nats-server", "github.com/nats-io/nats-server/v2") })
)

// Binary returns the path of the sparsesweep program, built from this source.
func Binary(t testing.TB) string { return built(t, sparsesweep) }

// NATSBinary returns the path of a stand-alone NATS server.
func NATSBinary(t testing.TB) string { return built(t, natsServer) }

func built(t testing.TB, program func() (string, error)) string {
	t.Helper()
	path, err := program()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// build keeps its programs in the user's cache, so that all test packages link them once.
func build(name, pkg string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	dir := filepath.Join(cache, "sparsesweep-test", fmt.Sprintf("%.6x", sha256.Sum256([]byte(Root()))))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-o", path, pkg)
	cmd.Dir = Root()
	if out, err := CombinedOutput(cmd); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	// Go caches a test's result by the files that the test has looked at.
	return path, filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return nil
	})
}

// Process is a program that a test has started.
type Process struct {
	cmd    *exec.Cmd
	output lockedBuffer
	exited chan struct{}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

// Start starts cmd in a process group of its own, which is killed when the test ends or its
// binary dies. If the test has failed, the end of the output is logged.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.output
	}
	cmd.Stderr, cmd.WaitDelay = &p.output, time.Second
	wait, err := startGroup(cmd)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = wait() // Wait reports the status
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.SignalGroup(syscall.SIGKILL)
		<-p.exited
		if output := p.Output(); t.Failed() && output != "" {
			t.Logf("%s (pid %d):\n%s", strings.Join(cmd.Args[1:], " "), p.Pid(), output[max(0, len(output)-3000):])
		}
	})
	return p
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal signals the process alone, if it still runs.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// SignalGroup signals the process and its children, if it still runs.
func (p *Process) SignalGroup(signal syscall.Signal) {
	if !p.Exited() {
		_ = syscall.Kill(-p.Pid(), signal)
	}
}

// Freeze stops the process and its children until thaw is called. It returns once the process has
// stopped, which on a busy machine can be long after the signal was sent.
func (p *Process) Freeze(t testing.TB) (thaw func()) {
	t.Helper()
	// The children come second, because a process cannot stop while it waits for a stopped child to start.
	freeze(t, p.cmd.Process)
	p.SignalGroup(syscall.SIGSTOP)
	return func() { p.SignalGroup(syscall.SIGCONT) }
}

// freeze sends SIGSTOP, and waits until every thread has stopped. Without Linux's /proc it cannot wait.
func freeze(t testing.TB, process *os.Process) {
	t.Helper()
	if err := process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	running := func(statusFile string) bool {
		status, err := os.ReadFile(statusFile)
		return err == nil && !bytes.Contains(status, []byte("State:\tT"))
	}
	Eventually(t, "the process to stop", func() bool {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", process.Pid))
		return !slices.ContainsFunc(threads, running)
	})
}

// Kill ends the process as kill -9 does, and waits for that.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the process's exit status, -1 for a signal.
func (p *Process) Wait(t testing.TB) int {
	t.Helper()
	Eventually(t, "the end of "+strings.Join(p.cmd.Args, " "), p.Exited)
	return p.cmd.ProcessState.ExitCode()
}

// Output returns what the process has written so far.
func (p *Process) Output() string {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return p.output.buffer.String()
}

// HangLimit ends a test that hangs, and says nothing about speed.
const HangLimit = 3 * time.Minute

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(HangLimit); !condition(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// FreePort reserves a loopback port for the rest of the test, so that a server can start on it, and
// start again. It lies below the ports that the system hands out by itself. Tests in any process
// keep off each other's by holding the UDP port of the same number.
func FreePort(t testing.TB) int {
	t.Helper()
	const lowest, highest = 20_000, 32_000
	for range 100 {
		port := lowest + rand.IntN(highest-lowest)
		address := fmt.Sprint("127.0.0.1:", port)
		reservation, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { reservation.Close() })
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return port
		}
	}
	t.Fatal("found no free port")
	return 0
}
