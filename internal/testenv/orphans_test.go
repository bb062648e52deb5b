//go:build unix

package testenv

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const doomedVariable = "SPARSESWEEP_TEST_DOOMED"

// The test runs itself again, and kills that run as a timeout would: with no cleanups.
func TestChildrenDieWithTheTestBinary(t *testing.T) {
	if os.Getenv(doomedVariable) != "" {
		startChildrenAndHang(t)
	}
	// The pipe ends when the last process that has inherited it does.
	held, holder, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	cmd := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	cmd.Env, cmd.ExtraFiles = append(os.Environ(), doomedVariable+"=1"), []*os.File{holder}
	doomed := Start(t, cmd)
	holder.Close()
	Eventually(t, "the children", func() bool { return strings.HasSuffix(doomed.Output(), "started\n") || doomed.Exited() })
	var address, dir string
	if _, err := fmt.Sscanf(doomed.Output(), "%s %s started", &address, &dir); err != nil {
		t.Fatal(err)
	}

	doomed.Kill()
	released := make(chan error, 1)
	go func() {
		_, err := io.ReadAll(held)
		released <- err
	}()
	Eventually(t, "the end of the children", func() bool { return len(released) > 0 })
	if conn, err := net.Dial("tcp", address); err == nil {
		conn.Close()
		t.Error("Postgres still runs")
	}
	if _, err := os.Stat(dir); err == nil {
		t.Errorf("%s is left", dir)
	}
}

func startChildrenAndHang(t *testing.T) {
	p := StartPostgres(t)
	withGrandchild := Start(t, exec.Command("/bin/sh", "-c", "sleep 600 & echo ready; wait"))
	Eventually(t, "the grandchild", func() bool { return withGrandchild.Output() != "" })
	Start(t, exec.Command("sleep", "600")).Freeze(t)
	fmt.Printf("127.0.0.1:%d %s started\n", p.port, p.dir)
	withGrandchild.Wait(t)
}
