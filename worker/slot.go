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
	// reportGrace is how long a worker that is stopping keeps trying to deliver a report.
	reportGrace = 5 * time.Second
)

// trainer runs one trial at a time.
type trainer interface {
	// train returns an error only if it cannot run any trial. When ctx ends, so does the trial.
	train(ctx context.Context, job queue.Job) (queue.Report, error)
	close()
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
		if s.freeMemory.Acquire(ctx, 1) != nil {
			return nil
		}
		s.freeMemory.Release(1)

		job, err := s.queue.Next(ctx)
		switch {
		case err == nil:
			if err := s.runJob(ctx, job); err != nil {
				return err
			}
		case !errors.Is(err, queue.ErrEmpty):
			s.Logger.Debug("cannot take a job now", "error", err)
			netwatch.Sleep(ctx, retryDelay)
		}
	}
}

func (s *slot) runJob(ctx context.Context, job *queue.DeliveredJob) error {
	// A trial that is too large here is left to a larger worker. Without one, it is tried anyway.
	if job.Err == nil && s.largestMemory.Load() > s.Memory && job.Trial.Plan().Memory > s.Memory {
		job.Nak(time.Second) // meanwhile the jobs behind it come first
		return nil
	}
	trialCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	held := &heldJob{DeliveredJob: job, stop: stop}
	s.jobs.add(held)
	defer s.jobs.remove(held)

	// The claim follows the wait, so that a trial is not blamed for a neighbour that kills the worker.
	need := s.memoryFor(job)
	if s.freeMemory.Acquire(ctx, need) != nil {
		job.Nak(0)
		return nil
	}
	if !s.queue.Claim(ctx, queue.Claim{Ticket: job.Ticket, Worker: s.name}) || !s.jobs.claim(held) {
		s.freeMemory.Release(need)
		job.Ack()
		return nil
	}
	started := time.Now()
	report, err := s.attempt(trialCtx, job)
	s.freeMemory.Release(need)

	report.Ref, report.Objective, report.Timeout = job.Ref, job.Trial.Objective, job.Timeout
	report.Worker, report.Version = s.name, build.Version()
	report.Started, report.Finished = started, time.Now()
	s.logReport(report)
	if s.deliver(ctx, report) {
		job.Ack()
	}
	if report.Ending == trial.Returned {
		netwatch.Sleep(ctx, retryDelay) // it would come straight back
	}
	return err
}

// memoryFor returns the share of the worker's memory that a job holds while it runs.
func (s *slot) memoryFor(job *queue.DeliveredJob) int64 {
	if job.Alone || job.Err != nil {
		return s.Memory
	}
	return min(s.Memory, processMemory+job.Trial.Plan().Memory)
}

func (s *slot) attempt(ctx context.Context, job *queue.DeliveredJob) (queue.Report, error) {
	if job.Err != nil {
		return endedWith(trial.Failed, fmt.Errorf("worker %s cannot read the job, and may be older than the coordinator: %w", s.name, job.Err)), nil
	}
	return s.trainer.train(ctx, job.Job)
}

func endedWith(ending trial.Ending, reason error) queue.Report {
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
	reporting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(reportGrace, giveUp) })()
	for {
		err := s.queue.Report(reporting, report)
		if err == nil {
			return true
		}
		if reporting.Err() != nil {
			s.Logger.Warn("could not report a trial, so it will run again", "trial", report.Hash, "error", err)
			return false
		}
		netwatch.Sleep(reporting, retryDelay)
	}
}
