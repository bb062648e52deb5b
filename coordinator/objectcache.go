package coordinator

import (
	"context"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/queue"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

// objectCache keeps the data sets of queued jobs in NATS, where workers fetch them, and deletes
// objects that are no longer needed.
//
// Invariant: NATS holds only copies. A data set that is missing there is put again from the database.
type objectCache struct {
	objects *queue.Objects
	store   *store.Store
	present map[string]bool
	purged  bool // nothing has been put since the object store was last cleared
}

// load finds the objects that earlier sessions have left.
func (c *objectCache) load(ctx context.Context) error {
	names, err := c.objects.List(ctx)
	for _, name := range names {
		c.add(name)
	}
	return err
}

// add records that an object is in NATS.
func (c *objectCache) add(object string) {
	c.present[object] = true
	c.purged = false
}

// ensure puts those of the data sets that are not there.
func (c *objectCache) ensure(ctx context.Context, hashes []string) error {
	for _, hash := range hashes {
		if c.present[hash] {
			continue
		}
		content, _, err := c.store.OpenData(ctx, hash)
		if err != nil {
			return err
		}
		if err := c.objects.Put(ctx, hash, content); err != nil {
			return err
		}
		c.add(hash)
	}
	return nil
}

// verify checks a data set that a worker could not fetch, so that a damaged one is put again.
func (c *objectCache) verify(ctx context.Context, hash string) {
	if c.present[hash] && !c.objects.Intact(ctx, hash) {
		delete(c.present, hash)
	}
}

// keepOnly deletes every other object.
func (c *objectCache) keepOnly(ctx context.Context, needed []string) error {
	if len(needed) == 0 && !c.purged {
		if err := c.objects.Clear(ctx); err != nil {
			return err
		}
		clear(c.present)
		c.purged = true
	}
	for object := range c.present {
		if slices.Contains(needed, object) {
			continue
		}
		if err := c.objects.Delete(ctx, object); err != nil {
			return err
		}
		delete(c.present, object)
	}
	return nil
}
