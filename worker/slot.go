package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/build"
	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/queue"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

const (
	retryDelay = 200 * time.Millisecond
	// partingTime is how long a worker that is stopping keeps trying to deliver a report.
	partingTime = 5 * time.Second
)

// trainer runs one trial at a time.
type trainer interface {
	// train returns an error only if it cannot run any trial. When ctx ends, so does the trial.
	train(ctx context.Context, job queue.Job, s supplier) (queue.Report, error)
	close()
}

// supplier is what a running trial needs of the world.
type supplier interface {
	dataset(ctx context.Context, hash string) ([]byte, error)
	checkpoint(ctx context.Context, name string) []byte // nil when it is not to be had
	saveCheckpoint(ctx context.Context, name string, content []byte)
	rung(ctx context.Context, rung queue.Rung) (run bool)
}

// slot takes jobs, one after another.
type slot struct {
	*worker
	trainer trainer
}

// run returns when ctx ends, or with the reason why this worker cannot run trials.
func (s *slot) run(ctx context.Context) error {
	defer s.trainer.close()
	for {
		// Take no job while another slot waits for memory, or to be alone.
		if s.room.Acquire(ctx, 1) != nil {
			return nil
		}
		s.room.Release(1)

		taken, err := s.line.Next(ctx)
		switch {
		case err == nil:
			if err := s.work(ctx, taken); err != nil {
				return err
			}
		case !errors.Is(err, queue.ErrEmpty):
			s.Logger.Debug("cannot take a job now", "error", err)
			netwatch.Sleep(ctx, retryDelay)
		}
	}
}

func (s *slot) work(ctx context.Context, taken *queue.Taken) error {
	// A trial that is too large here is left to a larger worker. Without one, it is tried anyway.
	if taken.Err == nil && s.largest.Load() > s.Memory && trial.Memory(taken.Trial) > s.Memory {
		taken.Pass(time.Second) // meanwhile the jobs behind it come first
		return nil
	}
	trialCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t := &task{Taken: taken, stop: stop}
	s.tasks.add(t)
	defer s.tasks.remove(t)

	// The claim follows the wait, so that a trial is not blamed for a neighbour that kills the worker.
	need := s.need(taken)
	if s.room.Acquire(ctx, need) != nil {
		taken.Pass(0)
		return nil
	}
	if !s.line.Claim(ctx, queue.Claim{Ticket: taken.Ticket, Worker: s.name}) || !s.tasks.claim(t) {
		s.room.Release(need)
		taken.Done()
		return nil
	}
	started := time.Now()
	report, err := s.attempt(trialCtx, taken)
	s.room.Release(need)

	report.Ref, report.Timeout = taken.Ref, taken.Timeout
	report.Worker, report.Version, report.Started, report.Finished = s.name, build.Version(), started, time.Now()
	s.logReport(report)
	if s.deliver(ctx, report) {
		taken.Done()
	}
	if report.Ending == trial.Returned {
		netwatch.Sleep(ctx, retryDelay) // it would come straight back
	}
	return err
}

// need returns the share of the worker's memory that a job holds while it runs.
func (s *slot) need(taken *queue.Taken) int64 {
	if taken.Alone || taken.Err != nil {
		return s.Memory
	}
	return min(s.Memory, processMemory+trial.Memory(taken.Trial))
}

func (s *slot) attempt(ctx context.Context, taken *queue.Taken) (queue.Report, error) {
	if taken.Err != nil {
		return ended(trial.Failed, fmt.Errorf("worker %s cannot read the job, and may be older than the coordinator: %w", s.name, taken.Err)), nil
	}
	return s.trainer.train(ctx, taken.Job, s.worker)
}

func ended(ending trial.Ending, reason error) queue.Report {
	return queue.Report{Attempt: trial.Attempt{Ending: ending, Error: reason.Error()}}
}

func (s *slot) logReport(r queue.Report) {
	attrs := []any{"trial", r.Hash, "seconds", r.Finished.Sub(r.Started).Round(time.Millisecond).Seconds()}
	switch r.Ending {
	case trial.Succeeded:
		s.Logger.Debug("trial succeeded", attrs...)
	case trial.Stopped, trial.Returned:
		s.Logger.Info("trial "+string(r.Ending), append(attrs, "reason", r.Error)...)
	default:
		s.Logger.Warn("trial did not finish", append(attrs, "ending", r.Ending, "error", r.Error)...)
	}
}

// deliver publishes a report, for however long NATS is away, unless the worker is stopping.
func (s *slot) deliver(ctx context.Context, report queue.Report) bool {
	patient, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(partingTime, giveUp) })()
	for {
		err := s.line.Report(patient, report)
		if err == nil {
			return true
		}
		if patient.Err() != nil {
			s.Logger.Warn("could not report a trial, so it will run again", "trial", report.Hash, "error", err)
			return false
		}
		netwatch.Sleep(patient, retryDelay)
	}
}
