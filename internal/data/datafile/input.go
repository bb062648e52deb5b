package datafile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// An input is the content of a file, unpacked.
type input struct {
	*io.SectionReader
	head []byte // the first bytes, by which its format is told
}

func newInput(r io.ReaderAt, size int64) input {
	head := make([]byte, min(size, 512))
	n, _ := r.ReadAt(head, 0) // a failure shows again when the content is read
	return input{io.NewSectionReader(r, 0, size), head[:n]}
}

func (in input) startsWith(magic string) bool { return bytes.HasPrefix(in.head, []byte(magic)) }

func (r *reader) stat(path string) (fs.FileInfo, error) {
	if r.FS != nil {
		return fs.Stat(r.FS, path)
	}
	return os.Stat(path)
}

func (r *reader) isFile(path string) bool {
	info, err := r.stat(path)
	return err == nil && info.Mode().IsRegular()
}

// withInput calls use with the content of a file.
func (r *reader) withInput(path string, use func(input) error) error {
	in, release, err := r.open(path)
	if err != nil {
		return fileError(err)
	}
	defer release()
	if in, err = r.unpack(in); err != nil {
		return err
	}
	if in.Size() == 0 {
		return usererr.Errorf("the file is empty; save or download it again")
	}
	return use(in)
}

func (r *reader) open(path string) (in input, release func() error, err error) {
	if r.FS != nil {
		content, err := fs.ReadFile(r.FS, path)
		return newInput(bytes.NewReader(content), int64(len(content))), func() error { return nil }, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return in, nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe could block for ever
		return in, nil, errors.New("it is not a regular file; save the data to one first")
	}
	f, err := os.Open(path)
	if err != nil {
		return in, nil, err
	}
	return newInput(f, info.Size()), f.Close, nil
}

// fileError drops the path from err, since the caller puts it first.
func fileError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return usererr.Errorf("%w; check the path, which in a study file starts from that file's folder", fs.ErrNotExist)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return usererr.Mark(err)
}

// unpack removes gzip or bzip2, twice if need be: a browser may pack a .gz file again.
func (r *reader) unpack(in input) (input, error) {
	for range 2 {
		var open func(io.Reader) (io.Reader, error)
		switch {
		case in.startsWith("\x1f\x8b"):
			open = func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }
		case in.startsWith("BZh") && len(in.head) > 9 && (string(in.head[4:10]) == "1AY&SY" || in.head[4] == 0x17):
			open = func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }
		default:
			return in, nil
		}
		content, err := r.inflate(func() (io.Reader, error) {
			return open(bufio.NewReaderSize(io.NewSectionReader(in, 0, in.Size()), 64<<10))
		})
		if err != nil {
			return in, err
		}
		in = newInput(bytes.NewReader(content), int64(len(content)))
	}
	return in, nil
}

// keptUnmeasured is how much of a compressed stream is kept before its length is known.
const keptUnmeasured = 64 << 20

// inflate returns the content of a compressed stream. A long one is measured first and then
// read again, so that a stream past the limit never takes that much memory.
func (r *reader) inflate(open func() (io.Reader, error)) ([]byte, error) {
	stream, err := open()
	if err != nil {
		return nil, r.damaged(err)
	}
	stream = io.LimitReader(contextReader{r.ctx, stream}, min(r.MaxBytes, 1<<62)+1)
	content, err := io.ReadAll(io.LimitReader(stream, keptUnmeasured))
	if err != nil {
		return nil, r.damaged(err)
	}
	rest, err := io.Copy(io.Discard, stream)
	size := int64(len(content)) + rest
	switch {
	case size > r.MaxBytes:
		return nil, tooLarge("it unpacks to more than "+formatBytes(float64(r.MaxBytes)), r.MaxBytes)
	case err != nil:
		return nil, r.damaged(err)
	case rest == 0:
		return content, nil
	}
	if stream, err = open(); err == nil {
		content = make([]byte, size)
		_, err = io.ReadFull(contextReader{r.ctx, stream}, content)
	}
	return content, r.damaged(err)
}

// damaged explains the failure of a decompressor or decoder. It returns nil for nil.
func (r *reader) damaged(err error) error {
	switch {
	case err == nil:
		return nil
	case r.ctx.Err() != nil:
		return r.ctx.Err()
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return usererr.Errorf("the file is cut off; copy or download it again")
	}
	return usererr.Errorf("the file is damaged (%v); copy or download it again", err)
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
