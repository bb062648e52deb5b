package arrayfile

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/flate"
)

const zipMagic = "PK\x03\x04"

// isNPZ looks at the name of the archive's first member, so it also knows an .npz that is cut off.
func isNPZ(in input) bool {
	const nameLengthAt, nameAt = 26, 30
	head := in.head(nameAt)
	if len(head) < nameAt || !in.hasPrefix(zipMagic) {
		return false
	}
	name := in.head(nameAt + int(binary.LittleEndian.Uint16(head[nameLengthAt:])))[nameAt:]
	return strings.HasSuffix(string(name), ".npy")
}

func listNPZ(in input) ([]Entry, error) {
	archive, err := zip.NewReader(in, in.Size())
	if errors.Is(err, zip.ErrFormat) {
		return nil, ErrCutOff // the directory comes last
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	var entries []Entry
	for _, member := range archive.File {
		name, ok := strings.CutSuffix(member.Name, ".npy")
		if !ok || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		if member.Method != zip.Store && member.Method != zip.Deflate || member.Flags&1 != 0 {
			entries = append(entries, unusable(name, nil, "data that is encrypted, or packed with something other than deflate; save it with numpy.savez_compressed"))
			continue
		}
		size := int64(min(member.UncompressedSize64, math.MaxInt64))
		// An open member holds nothing but memory, so it needs no closing.
		e, err := npyEntry(in, name, size, func() (io.Reader, error) { return member.Open() })
		if err != nil {
			e = unreadable(name, err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}
