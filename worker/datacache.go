package worker

import (
	"context"
	"fmt"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/objective"
)

// The cache keeps this many bytes, or the data sets of one study if they are more.
const (
	cacheBytes      = 256 << 20
	minCacheEntries = 2
)

// dataCache keeps the data sets that were used last, so that the slots fetch each one once.
type dataCache struct {
	fetch   func(ctx context.Context, name string) ([]byte, error)
	lock    chan struct{} // a lock that a waiter can give up on; it guards entries
	entries []cacheEntry  // the most recently used last
}

type cacheEntry struct {
	hash    string
	content []byte
}

func newDataCache(fetch func(context.Context, string) ([]byte, error)) *dataCache {
	return &dataCache{fetch: fetch, lock: make(chan struct{}, 1)}
}

func (c *dataCache) get(ctx context.Context, hash string) ([]byte, error) {
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if i := slices.IndexFunc(c.entries, func(e cacheEntry) bool { return e.hash == hash }); i >= 0 {
		entry := c.entries[i]
		c.entries = append(slices.Delete(c.entries, i, i+1), entry)
		return entry.content, nil
	}
	content, err := c.fetch(ctx, hash)
	if err != nil {
		return nil, err
	}
	if objective.BlobHash(content) != hash {
		return nil, fmt.Errorf("data set %s does not match its hash", hash)
	}
	c.entries = append(c.entries, cacheEntry{hash, content})
	total := 0
	for _, e := range c.entries {
		total += len(e.content)
	}
	for total > cacheBytes && len(c.entries) > minCacheEntries {
		total -= len(c.entries[0].content)
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	return content, nil
}
