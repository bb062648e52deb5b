//go:build unix

package deployments

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/testenv"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
)

// slurmJob returns the script as Slurm would start it from a folder, for two tasks on one node.
func slurmJob(t *testing.T, folder, id string, args ...string) *exec.Cmd {
	here := filepath.Join(testenv.Root(), "deployments")
	cmd := exec.Command(filepath.Join(here, "sparsesweep.sbatch"), args...)
	cmd.Dir, cmd.Env = folder, []string{
		"PATH=" + filepath.Join(here, "testdata") + ":" + filepath.Dir(testenv.Binary(t)) + ":" + os.Getenv("PATH"),
		"SLURM_JOB_ID=" + id, "SLURM_NTASKS=2", "SLURM_CPUS_PER_TASK=1", "SLURM_JOB_NUM_NODES=1",
		"SPARSESWEEP_HOST=127.0.0.1", "SPARSESWEEP_IDLE_EXIT=500ms",
	}
	return cmd
}

func inFolder(t *testing.T, folder string, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Binary(t), args...)
	cmd.Dir = folder
	return cmd
}

// awaitStatus waits, while a job runs, until its first study meets a condition.
func awaitStatus(t *testing.T, job *testenv.Process, folder string, condition func(store.Status) bool) {
	testenv.Eventually(t, "the workers", func() bool { return job.Exited() || strings.Contains(job.Output(), "worker started") })
	s, err := store.Open(store.Location{Dir: filepath.Join(folder, ".sparsesweep")})
	must(t, err)
	defer s.Close()
	testenv.Eventually(t, "progress", func() bool {
		statuses, err := s.Statuses(t.Context())
		must(t, err)
		if job.Exited() {
			t.Fatal("the job has ended")
		}
		return condition(statuses[0])
	})
}

func TestSlurmJobResumesAfterAKill(t *testing.T) {
	t.Parallel()
	night := func(seeds int) string {
		list := make([]string, seeds)
		for i := range list {
			list[i] = fmt.Sprint(i)
		}
		const parameters = "  model: [logistic, ptdsc]\n  iterations: 100\n"
		return writeStudies(t, "name: night\nseeds: ["+strings.Join(list, ", ")+"]\n"+fixture.DigitData+parameters)
	}
	file := night(1000) // too many to end before the kill
	folder := filepath.Dir(file)
	first := testenv.Start(t, slurmJob(t, folder, "1", file))
	awaitStatus(t, first, folder, func(s store.Status) bool { return s.Succeeded > 0 && s.Running > 0 })
	first.SignalGroup(syscall.SIGKILL)
	first.Wait(t)

	settings := filepath.Join(folder, ".sparsesweep", "job-1.env")
	token := regexp.MustCompile(`TOKEN=(\w{48})`).FindStringSubmatch(read(t, settings))[1]
	if info, err := os.Stat(settings); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(first.Output(), token) {
		t.Errorf("others can read the token: %v, %v", info.Mode(), err)
	}
	trials := func() []store.Result {
		return printed[store.Result](t, inFolder(t, folder, "results", "night", "--trials"))
	}
	before := trials()
	seeds := 0 // those that have been started, and one more
	for _, r := range before {
		if r.State == study.Succeeded || r.State == study.Running {
			seeds = int(r.Seed) + 2
		}
	}

	// This job waits for the leases of the first to expire. A worker that misses one only repeats a trial.
	second := slurmJob(t, folder, "2", night(seeds))
	second.Env = append(second.Env, "SPARSESWEEP_LEASE=5s")
	run(t, 0, second)
	after := trials()
	if len(after) != 2*seeds {
		t.Fatalf("the study has %d trials, want %d", len(after), 2*seeds)
	}
	for i, r := range after {
		if r.State != study.Succeeded || before[i].State == study.Succeeded && *before[i].Worker != *r.Worker {
			t.Errorf("trial %d is %s, or was trained again", i, r.State)
		}
	}
	// These two bytes of SQLite's header are 2 in a file that uses the write-ahead log.
	if versions := read(t, filepath.Join(folder, ".sparsesweep", "sparsesweep.db"))[18:20]; versions != "\x01\x01" {
		t.Errorf("the database has the format versions %q", versions)
	}
}

func TestSlurmJobCanBeFollowedAndStopsBeforeItsTimeLimit(t *testing.T) {
	t.Parallel()
	file := writeStudies(t, "name: endless\n"+fixture.DigitData+"  model: ptdsc\n  iterations: 100000\n")
	folder := filepath.Dir(file)
	job := testenv.Start(t, slurmJob(t, folder, "1", file))
	awaitStatus(t, job, folder, func(s store.Status) bool { return s.Running > 0 })

	follow := `source "$1" && "$0" status`
	settings := filepath.Join(folder, ".sparsesweep", "job-1.env")
	if out, _ := run(t, 0, exec.Command("bash", "-c", follow, testenv.Binary(t), settings)); !strings.Contains(out, "endless") {
		t.Errorf("status prints %q", out)
	}
	run(t, 2, exec.Command("bash", "-c", follow+" --token=wrong", testenv.Binary(t), settings))

	job.Signal(syscall.SIGTERM)
	if status := job.Wait(t); status != 1 || !strings.Contains(job.Output(), "submit the job again") {
		t.Errorf("the job ended with status %d", status)
	}
	if err := syscall.Kill(-job.Pid(), 0); err == nil {
		t.Error("the job has left a process behind")
	}
}

func TestSlurmJobSaysWhyItCannotRun(t *testing.T) {
	t.Parallel()
	file := writeStudies(t, fixture.Tiny("tiny", 1, 2))
	for _, c := range []struct {
		variable, file, reason string
		status                 int
	}{
		{"SLURM_NTASKS=2", "missing.yaml", "missing.yaml", 2},
		{"SLURM_JOB_NUM_NODES=2", file, "set SPARSESWEEP_HOST", 2},
		{"SPARSESWEEP_PROGRAM=./missing", file, "cannot find ./missing", 2},
		{"SPARSESWEEP_LEASE=1ms", file, "--lease is 1ms", 1},
	} {
		job := slurmJob(t, t.TempDir(), "1", c.file)
		job.Env = append(job.Env, c.variable)
		if _, log := run(t, c.status, job); !strings.Contains(log, c.reason) || strings.Contains(log, "srun ") {
			t.Errorf("with %s the job says %q", c.variable, log)
		}
	}
}
