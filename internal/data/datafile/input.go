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

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// An input is the content of a file, unpacked.
type input struct {
	*io.SectionReader
	head []byte   // the first bytes, by which its format is detected
	file *os.File // nil if there is nothing to close
}

func newInput(r io.ReaderAt, size int64) input {
	head := make([]byte, min(size, 512))
	n, _ := r.ReadAt(head, 0) // a failure shows again when the content is read
	return input{SectionReader: io.NewSectionReader(r, 0, size), head: head[:n]}
}

func bytesInput(content []byte) input { return newInput(bytes.NewReader(content), int64(len(content))) }

func (in input) close() {
	if in.file != nil {
		in.file.Close()
	}
}

func (in input) hasPrefix(magic string) bool { return bytes.HasPrefix(in.head, []byte(magic)) }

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

// open returns the content of r.Path, which the caller must close.
func (r *reader) open() (input, error) {
	stored, err := r.openStored()
	if err != nil {
		return input{}, fileError(err)
	}
	in, err := r.decompress(stored)
	if err == nil && in.Size() == 0 {
		err = usererr.Errorf("the file is empty; save or download it again")
	}
	if err != nil {
		stored.close()
		return input{}, err
	}
	in.file = stored.file
	return in, nil
}

func (r *reader) openStored() (input, error) {
	if r.Stream != nil {
		content, err := io.ReadAll(io.LimitReader(contextReader{r.ctx, r.Stream}, min(r.MaxBytes, 1<<62)+1))
		if int64(len(content)) > r.MaxBytes {
			return input{}, tooLarge("it takes more than "+formatBytes(float64(r.MaxBytes)), r.MaxBytes)
		}
		return bytesInput(content), err
	}
	if r.FS != nil {
		content, err := fs.ReadFile(r.FS, r.Path)
		return bytesInput(content), err
	}
	info, err := os.Stat(r.Path)
	if err != nil {
		return input{}, err
	}
	if !info.Mode().IsRegular() { // opening a pipe could block for ever
		return input{}, errors.New("it is not a regular file; save the data to one first")
	}
	f, err := os.Open(r.Path)
	if err != nil {
		return input{}, err
	}
	in := newInput(f, info.Size())
	in.file = f
	return in, nil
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

// decompress removes gzip or bzip2, twice if need be: a browser may pack a .gz file again.
func (r *reader) decompress(in input) (input, error) {
	for range 2 {
		var open func(io.Reader) (io.Reader, error)
		switch {
		case in.hasPrefix("\x1f\x8b"):
			open = func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }
		case isBzip2(in):
			open = func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }
		default:
			return in, nil
		}
		content, err := r.readCompressed(func() (io.Reader, error) {
			return open(bufio.NewReaderSize(io.NewSectionReader(in, 0, in.Size()), 64<<10))
		})
		if err != nil {
			return in, err
		}
		in = bytesInput(content)
	}
	return in, nil
}

// isBzip2 also looks for the mark of a first block or of the stream's end, because text can begin with "BZh".
func isBzip2(in input) bool {
	return in.hasPrefix("BZh") && len(in.head) > 9 && (string(in.head[4:10]) == "1AY&SY" || in.head[4] == 0x17)
}

// maxFirstPassBytes is how much of a compressed stream is kept before its length is known.
const maxFirstPassBytes = 64 << 20

// readCompressed returns the content of a compressed stream. A long one is measured first and then
// read again, so that a stream past the limit never takes that much memory.
func (r *reader) readCompressed(open func() (io.Reader, error)) ([]byte, error) {
	stream, err := open()
	if err != nil {
		return nil, r.readError(err)
	}
	stream = io.LimitReader(contextReader{r.ctx, stream}, min(r.MaxBytes, 1<<62)+1)
	content, err := io.ReadAll(io.LimitReader(stream, maxFirstPassBytes))
	if err != nil {
		return nil, r.readError(err)
	}
	rest, err := io.Copy(io.Discard, stream)
	size := int64(len(content)) + rest
	switch {
	case size > r.MaxBytes:
		return nil, tooLarge("it unpacks to more than "+formatBytes(float64(r.MaxBytes)), r.MaxBytes)
	case err != nil:
		return nil, r.readError(err)
	case rest == 0:
		return content, nil
	}
	if stream, err = open(); err == nil {
		content = make([]byte, size)
		_, err = io.ReadFull(contextReader{r.ctx, stream}, content)
	}
	return content, r.readError(err)
}

// readError explains the failure of a decompressor or decoder. It returns nil for nil.
func (r *reader) readError(err error) error {
	switch {
	case err == nil:
		return nil
	case r.ctx.Err() != nil:
		return r.ctx.Err()
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return usererr.Mark(arrayfile.ErrCutOff)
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
