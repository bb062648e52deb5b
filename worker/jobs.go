package worker

import (
	"context"
	"errors"
	"sync"

	"github.com/sparsesweep/sparsesweep/internal/queue"
)

var errRevoked = errors.New("the coordinator no longer wants this trial here")

// heldJob is a job that a slot has taken from the queue.
type heldJob struct {
	*queue.DeliveredJob
	stop    context.CancelCauseFunc
	claimed bool // false while it waits for memory
}

// heldJobs is the set of jobs that the slots hold, which each heartbeat renews.
type heldJobs struct {
	mu    sync.Mutex
	held  map[*heldJob]struct{}
	total int // how many there have been
}

func (hs *heldJobs) add(job *heldJob) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	if hs.held == nil {
		hs.held = map[*heldJob]struct{}{}
	}
	hs.held[job] = struct{}{}
	hs.total++
}

// claim marks a job as running, unless another slot runs the same job.
func (hs *heldJobs) claim(job *heldJob) bool {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	for other := range hs.held {
		if other.claimed && other.Ticket == job.Ticket {
			return false
		}
	}
	job.claimed = true
	return true
}

func (hs *heldJobs) remove(job *heldJob) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	delete(hs.held, job)
}

// renew keeps the queue from delivering the held jobs again, and returns the claimed tickets.
func (hs *heldJobs) renew() (tickets []int64) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	for job := range hs.held {
		job.InProgress()
		if job.claimed {
			tickets = append(tickets, job.Ticket)
		}
	}
	return tickets
}

func (hs *heldJobs) revoke(ticket int64) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	for job := range hs.held {
		if job.Ticket == ticket {
			job.stop(errRevoked)
		}
	}
}

// activity returns how many jobs are held, and how many there have been.
func (hs *heldJobs) activity() (held, total int) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	return len(hs.held), hs.total
}
