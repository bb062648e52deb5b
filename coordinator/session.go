package coordinator

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/queue"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

const (
	// tickSpacing gathers quick trials into batches: a commit costs far more than a row.
	tickSpacing = 20 * time.Millisecond
	// rollCallTime is how long a new session gives workers to say what they are running.
	rollCallTime = 750 * time.Millisecond
	// closingTime bounds the last writes of a coordinator that is stopping.
	closingTime = 10 * time.Second
)

// session dispatches until something fails. One goroutine runs it, and alone touches its fields,
// apart from the roster and the channels.
//
// Each tick keeps this order: commit outcomes, then acknowledge their reports; commit leases,
// then publish their jobs. A fault in between leaves a report that is delivered again, or a lease
// that the next session withdraws.
type session struct {
	*Coordinator
	writer *store.Writer
	host   *queue.Host
	roster *roster
	stock  *stock
	phases *phases

	wake    chan struct{}
	changes chan chan struct{} // each is closed once the studies have been read again
	ended   chan struct{}

	studies     []*work
	dispatching bool
	served      int  // jobs dispatched so far
	recent      flow // of trials finished

	// What the next tick has to do.
	reports  []queue.Delivery
	lost     []store.Outcome
	released []store.Lease
	reload   bool
	yielded  bool // the last one left choosing or pruning for it to do
	waiting  []chan struct{}

	reconciled, published, swept time.Time
}

func (l *leader) runSession(stopping context.Context, w *store.Writer) error {
	// A stop lets the tick under way finish. The loss of the lock or of NATS does not.
	ctx, cancel := context.WithCancelCause(w.Held())
	defer cancel(nil)
	link := l.conn.Link()
	defer context.AfterFunc(link, func() { cancel(context.Cause(link)) })()
	defer context.AfterFunc(stopping, func() { time.AfterFunc(closingTime, func() { cancel(nil) }) })()

	host, err := l.conn.Host(ctx, queue.HostOptions{Lease: l.config.Lease, Replicas: l.config.NATSReplicas, Embedded: l.config.NATS == ""})
	if err != nil {
		return err
	}
	defer host.Close()
	s := &session{
		Coordinator: l.Coordinator, writer: w, host: host, phases: newPhases(),
		wake: make(chan struct{}, 1), changes: make(chan chan struct{}), ended: make(chan struct{}),
	}
	s.roster = newRoster(l.config.Lease, time.Now, s.rouse, l.log)
	defer close(s.ended)
	if err := s.recover(ctx, l.config.private() && !l.recovered); err != nil {
		return err
	}
	l.recovered = true
	l.session.Store(s)
	defer l.session.Store(nil)
	l.metrics.dispatching.Set(1)
	defer l.metrics.dispatching.Set(0)
	if l.complaint != "" {
		l.log.Info("dispatching")
		l.complaint = ""
	}
	if err := s.run(ctx, stopping); err != nil {
		return errors.Join(context.Cause(ctx), err)
	}
	return s.close(ctx)
}

// recover takes over from the last session, whoever ran it. Running trials keep their workers, on
// fresh leases. Queued jobs may have been lost with NATS, so the first tick queues them anew.
//
// If orphaned, the last session's workers ended with its process, through no fault of their trials.
func (s *session) recover(ctx context.Context, orphaned bool) (err error) {
	if s.stock, err = newStock(ctx, s.host.Objects, s.store); err != nil {
		return err
	}
	var held []store.HeldLease
	var paused []string
	err = s.writer.Update(ctx, func(tx *store.Tx) (err error) {
		if paused, err = tx.PauseOutdated(); err == nil {
			held, err = tx.Leases()
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range paused {
		s.log.Warn("paused a study of another revision; submit it again with --upgrade", "study", name)
	}
	for _, l := range held {
		s.roster.add(&lease{Lease: l.Lease, hash: l.Hash, study: l.Study})
	}
	if err := errors.Join(s.host.Serve(s.roster), s.host.RollCall()); err != nil {
		return err
	}
	if orphaned {
		s.released = s.roster.withdraw(func(*lease) bool { return true })
	} else if len(held) > 0 {
		netwatch.Sleep(ctx, min(rollCallTime, s.config.Lease))
	}
	if err := s.drain(ctx); err != nil {
		return err
	}
	s.dispatching, s.reload, s.reconciled = true, true, time.Now()
	return nil
}

// drain stores the reports that are waiting.
func (s *session) drain(ctx context.Context) error {
	for {
		backlog, err := s.host.Backlog(ctx)
		if err != nil {
			return err
		}
		if err := s.tick(ctx); err != nil || backlog == 0 {
			return err
		}
		netwatch.Sleep(ctx, tickSpacing)
	}
}

func (s *session) run(ctx, stopping context.Context) error {
	ticker := time.NewTicker(s.roster.interval)
	defer ticker.Stop()
	for stopping.Err() == nil {
		start := time.Now()
		if start.Sub(s.reconciled) >= s.roster.interval {
			if err := s.reconcile(ctx); err != nil {
				return err
			}
		}
		if err := s.tick(ctx); err != nil {
			return err
		}
		netwatch.Sleep(ctx, tickSpacing-time.Since(start))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case report := <-s.host.Reports():
			s.reports = append(s.reports, report)
		case done := <-s.changes:
			s.reload, s.waiting = true, append(s.waiting, done)
		case <-stopping.Done():
		case <-s.wake:
		case <-ticker.C:
		}
	}
	return nil
}

// close stores what has arrived. Workers elsewhere go on with the jobs that they have and those in
// the queue, for a successor to collect.
func (s *session) close(ctx context.Context) error {
	s.dispatching, s.reload = false, false
	if err := s.drain(ctx); err != nil {
		return err
	}
	return s.writer.Update(ctx, func(tx *store.Tx) error {
		if s.config.private() {
			if err := tx.Release(s.roster.withdraw(func(*lease) bool { return true })); err != nil {
				return err
			}
		}
		return tx.Publish(time.Now(), nil, nil)
	})
}

func (s *session) rouse() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// notify has the session read the studies again, and waits for that unless ctx ends first.
func (s *session) notify(ctx context.Context) {
	done := make(chan struct{})
	select {
	case s.changes <- done: // even if ctx has ended: the change is committed
	case <-s.ended:
	}
	select {
	case <-done:
	case <-s.ended:
	case <-ctx.Done():
	}
}

// tick does all that is due, in one transaction.
func (s *session) tick(ctx context.Context) error {
	news := s.roster.news()
	s.hear(news)
	s.gather()
	if s.reload {
		s.released = append(s.released, s.roster.withdraw((*lease).queued)...)
	}
	batch, questions := s.read(ctx), s.questions()
	publish := s.dispatching && (news.joinedOrLeft || time.Since(s.published) >= s.publishInterval())
	if len(news.started)+len(s.released)+len(batch)+len(questions) == 0 && !s.reload && !publish && !s.hungry() {
		return nil
	}

	var jobs []queue.Job
	apply := func(tx *store.Tx) (err error) {
		if err := tx.Start(stillRunning(news.started, batch)); err != nil {
			return err
		}
		if err := s.collect(tx, batch); err != nil {
			return err
		}
		if err := tx.Release(s.released); err != nil {
			return err
		}
		if s.reload {
			if err := s.readStudies(tx); err != nil {
				return err
			}
		}
		if err := s.judge(tx, questions); err != nil {
			return err
		}
		if jobs, err = s.dispatch(tx); err != nil || !publish {
			return err
		}
		return s.publish(tx)
	}
	start := time.Now()
	err := s.writer.Update(ctx, apply)
	if errors.Is(err, errRejected) {
		if err = s.collectSingly(ctx, batch); err == nil {
			batch = nil
			err = s.writer.Update(ctx, apply)
		}
	}
	if err != nil {
		return err
	}
	s.metrics.commits.Observe(time.Since(start).Seconds())
	s.recent.cover(time.Since(start))
	for _, q := range questions {
		q.answer(q.run)
	}
	for _, report := range s.reports {
		report.Ack()
	}
	s.reports, s.lost, s.released = s.reports[:0], nil, nil
	return s.send(ctx, jobs)
}

// hear takes in what workers have said since the last tick.
func (s *session) hear(news news) {
	for _, object := range news.saved {
		s.stock.note(object)
		s.phases.saved(object)
		s.unstall()
	}
	if s.yielded || news.joinedOrLeft { // an adaptive study proposes for as many slots as there are
		s.yielded = false
		s.unstall()
	}
	// A job may have been on its way to a worker that is gone.
	s.reload = s.reload || news.left && s.dispatching
}

// gather takes what else has arrived on the channels.
func (s *session) gather() {
	for range queue.ReportBatch {
		select {
		case report := <-s.host.Reports():
			s.reports = append(s.reports, report)
		default:
			return
		}
	}
}

// stillRunning leaves out the trials that succeeded as soon as they started, to save a write.
func stillRunning(started []store.Lease, batch []received) []store.Lease {
	over := make(map[int64]bool, len(batch))
	for _, r := range batch {
		over[r.Ticket] = r.fault == nil
	}
	return slices.DeleteFunc(slices.Clone(started), func(l store.Lease) bool { return over[l.Ticket] })
}

// send brings the queue in line with what a tick has committed.
func (s *session) send(ctx context.Context, jobs []queue.Job) error {
	if s.reload {
		// The roll call has workers stop at once what is no longer wanted.
		if err := errors.Join(s.host.Purge(ctx), s.host.RollCall()); err != nil {
			return err
		}
		for _, done := range s.waiting {
			close(done)
		}
		s.reload, s.waiting = false, nil
	}
	for _, job := range jobs {
		if err := s.stock.ensure(ctx, job.Trial.Data.Blobs()); err != nil {
			if errors.Is(err, queue.ErrFull) { // or it would hold up every other study, session after session
				reason := "NATS has no room for its data; raise the limit of JetStream's storage, and resume it"
				err = errors.Join(err, s.writer.Update(ctx, func(tx *store.Tx) error { return tx.PauseFor(job.Study, reason) }))
			}
			return err
		}
	}
	return s.host.Publish(ctx, jobs)
}
