//go:build unix

package testenv

import (
	"bytes"
	"errors"
	"os/exec"
	"strconv"
	"syscall"
)

// runOnDeath runs a shell script, with the arguments given, if this process dies before it calls cancel.
// A test binary that times out or is killed runs no cleanups, but the system does close its pipes.
// Unlike Linux's parent-death signal, this can reach grandchildren.
func runOnDeath(script string, args ...string) (cancel func(), err error) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", "read -r line; " + script, "cleanup"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of the reach of Ctrl-C
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill() // neither fails while the shell waits
		_ = cmd.Wait()
	}, nil
}

// startGroup starts cmd in a process group of its own, which dies with this process. The
// function that it returns takes the place of cmd.Wait.
func startGroup(cmd *exec.Cmd) (wait func() error, err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	cancel, err := runOnDeath(`kill -s KILL -- "-$1"`, strconv.Itoa(cmd.Process.Pid))
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	return func() error {
		defer cancel()
		return cmd.Wait()
	}, nil
}

// Run is cmd.Run for a program that must not outlive the test binary.
func Run(cmd *exec.Cmd) error {
	wait, err := startGroup(cmd)
	if err != nil {
		return err
	}
	return wait()
}

// CombinedOutput is to cmd.CombinedOutput what [Run] is to cmd.Run.
func CombinedOutput(cmd *exec.Cmd) ([]byte, error) {
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	err := Run(cmd)
	return out.Bytes(), err
}
