package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const chunkSize = 1 << 20

// TouchData reports whether a data set is stored, and keeps it from being collected for a while.
func (tx *Tx) TouchData(hash string) (bool, error) {
	n, err := tx.affected(`UPDATE datasets SET touched_at = $2 WHERE hash = $1`, hash, timeText(time.Now()))
	return n > 0, err
}

// PutData stores an encoded data set under its SHA-256.
func (tx *Tx) PutData(hash string, content []byte) error {
	if objective.BlobHash(content) != hash {
		return usererr.Errorf("the data does not match its SHA-256 %s; send it again", hash)
	}
	if stored, err := tx.TouchData(hash); stored || err != nil {
		return err
	}
	err := tx.exec(`INSERT INTO datasets (hash, size, touched_at) VALUES ($1, $2, $3)`, hash, len(content), timeText(time.Now()))
	if err != nil {
		return err
	}
	position := 0
	for chunk := range slices.Chunk(content, chunkSize) {
		if err := tx.exec(`INSERT INTO dataset_chunks (hash, position, content) VALUES ($1, $2, $3)`, hash, position, chunk); err != nil {
			return err
		}
		position++
	}
	return nil
}

// CollectData deletes the data sets that no study uses and nobody has touched since the given
// time. The grace lets a client upload first and submit afterwards.
func (tx *Tx) CollectData(untouchedSince time.Time) (int, error) {
	return tx.affected(`DELETE FROM datasets WHERE touched_at < $1 AND hash NOT IN (SELECT hash FROM study_datasets)`,
		timeText(untouchedSince))
}

// Data returns an encoded data set.
func (s *Store) Data(ctx context.Context, hash string) ([]byte, error) {
	r, size, err := s.OpenData(ctx, hash)
	if err != nil {
		return nil, err
	}
	content := make([]byte, size)
	_, err = io.ReadFull(r, content)
	return content, err
}

// OpenData streams an encoded data set, and gives its size.
func (s *Store) OpenData(ctx context.Context, hash string) (io.Reader, int64, error) {
	r := &chunkReader{ctx: ctx, db: s.db, hash: hash}
	err := s.db.QueryRowContext(ctx, `SELECT size FROM datasets WHERE hash = $1`, hash).Scan(&r.left)
	if errors.Is(err, sql.ErrNoRows) {
		err = usererr.Errorf("data set %s %w; upload it first", hash, ErrNotFound)
	}
	return r, r.left, err
}

// chunkReader fetches each chunk by itself, so that a slow consumer holds no transaction open.
type chunkReader struct {
	ctx   context.Context
	db    *sql.DB
	hash  string
	next  int
	left  int64 // bytes not yet fetched
	chunk []byte
}

func (r *chunkReader) Read(p []byte) (int, error) {
	if len(r.chunk) == 0 {
		if r.left <= 0 {
			return 0, io.EOF
		}
		err := r.db.QueryRowContext(r.ctx, `SELECT content FROM dataset_chunks WHERE hash = $1 AND position = $2`, r.hash, r.next).Scan(&r.chunk)
		if err != nil {
			return 0, fmt.Errorf("reading chunk %d of data set %s: %w", r.next, r.hash, err)
		}
		r.next++
		r.left -= int64(len(r.chunk))
	}
	n := copy(p, r.chunk)
	r.chunk = r.chunk[n:]
	return n, nil
}
