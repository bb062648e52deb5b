package datafile

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// nonDataTexts are texts that are often saved under a data file's name, and how each starts.
var nonDataTexts = []struct {
	start  *regexp.Regexp
	reason string
}{
	{regexp.MustCompile(`^version https://git-lfs`), "it is a Git LFS pointer, not the data; run git lfs pull, or download the file itself"},
	{regexp.MustCompile(`^(/annex/objects/|(\.\./)*\.git/annex/)`), "it is a git-annex pointer, not the data; run git annex get"},
	{regexp.MustCompile(`(?i)^\s*<(!doctype|!--|\?xml|html|head|body|meta|script|title)`), "it is an HTML or XML page, not data; download the raw file, not the page that shows it"},
	{regexp.MustCompile(`^\s*(\{\s*"|\[\s*[\[{])`), "it is JSON, which is not read; save the data as CSV, .npz or Parquet"},
}

// unsupportedFormats are binary formats that are not read, by their magic bytes.
var unsupportedFormats = []struct{ magic, reason string }{
	{"\x80\x02", reasonPickled}, {"\x80\x03", reasonPickled}, {"\x80\x04", reasonPickled}, {"\x80\x05", reasonPickled},
	{"\xfd7zXZ", "it is packed with xz; unpack it first"},
	{"\x28\xb5\x2f\xfd", "it is packed with zstd; unpack it first"},
	{"7z\xbc\xaf", "it is a 7z archive; unpack it first"},
	{"Rar!\x1a", "it is a RAR archive; unpack it first"},
	{"\xd0\xcf\x11\xe0", reasonSpreadsheet},
}

const (
	reasonPickled     = "it holds pickled Python objects, which are never loaded; save plain arrays with numpy.savez"
	reasonSpreadsheet = "it is a spreadsheet in a format that is not read, or has a password; save it as .xlsx or CSV"
)

var errUnknownFormat = usererr.Errorf("its format is not known; use CSV or other delimited text (set encoding for UTF-16 without a byte-order mark), xlsx, ARFF, LIBSVM, IDX, .npy, .npz, MAT, HDF5, Parquet, or a folder or zip of images")

// readTextSamples reads ARFF, LIBSVM or delimited text.
func (r *reader) readTextSamples(in input) (*Table, error) {
	text, err := r.readText(in)
	if err != nil {
		return nil, err
	}
	if isARFF(text) {
		return r.readARFF(text)
	}
	if isLIBSVM(text) {
		return r.readLIBSVM(text)
	}
	table, err := r.parseDelimited(text)
	if err != nil {
		return nil, err
	}
	return r.readDelimited(table)
}

// readText decodes the content by its byte-order mark, or else by the request's encoding. Without
// either, the bytes stay as they are. It refuses binary files and nonDataTexts.
func (r *reader) readText(in input) (string, error) {
	for _, format := range unsupportedFormats {
		if in.hasPrefix(format.magic) {
			return "", usererr.Errorf("%s", format.reason)
		}
	}
	if len(in.head) > 262 && string(in.head[257:262]) == "ustar" {
		return "", usererr.Errorf("it is a tar archive; unpack it, and set path to the file or folder inside")
	}
	charset, err := r.encoding()
	if err != nil {
		return "", err
	}
	decoded := func(r io.Reader) io.Reader {
		return transform.NewReader(r, unicode.BOMOverride(charset.NewDecoder()))
	}
	head, _ := io.ReadAll(decoded(bytes.NewReader(in.head))) // it may end within a character
	if bytes.ContainsFunc(head, func(c rune) bool { return c < '\t' }) {
		return "", errUnknownFormat
	}
	for _, known := range nonDataTexts {
		if known.start.Match(head) {
			return "", usererr.Errorf("%s", known.reason)
		}
	}
	if in.Size() > r.MaxBytes {
		return "", tooLarge("its text takes "+formatBytes(float64(in.Size())), r.MaxBytes)
	}
	var text strings.Builder
	text.Grow(int(in.Size()))
	_, err = io.Copy(&text, decoded(contextReader{r.ctx, in}))
	return strings.TrimRight(text.String(), "\x1a"), r.readError(err) // DOS ends a file with Ctrl-Z
}

// encoding looks up the request's encoding, also as Python spells it: latin-1 for latin1.
func (r *reader) encoding() (encoding.Encoding, error) {
	if r.Encoding == "" {
		return encoding.Nop, nil
	}
	for _, name := range []string{r.Encoding, strings.NewReplacer("-", "", "_", "").Replace(r.Encoding)} {
		if e, err := htmlindex.Get(name); err == nil {
			return e, nil
		}
		if e, _ := ianaindex.IANA.Encoding(name); e != nil {
			return e, nil
		}
	}
	return nil, usererr.Errorf("encoding is %q, which is not known; use a name such as utf-8, utf-16le, windows-1252, shift_jis or gbk", r.Encoding)
}

// checkDecoded refuses a cell whose bytes do not fit the encoding.
func (r *reader) checkDecoded(cell string) error {
	if !utf8.ValidString(cell) || r.Encoding != "" && strings.ContainsRune(cell, utf8.RuneError) {
		return usererr.Errorf("%s is not %s text; set encoding to that of the file, such as windows-1252 or shift_jis", quote(cell), cmp.Or(r.Encoding, "UTF-8"))
	}
	return nil
}

// cutLine splits off the first line, which ends in LF, CRLF or CR.
func cutLine(text string) (line, rest string) {
	const window = 4096 // so that looking for an ending which the file does not use stays cheap
	for from := 0; from < len(text); from += window {
		part := text[from:min(from+window, len(text))]
		end := strings.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := strings.IndexByte(part, '\r'); cr >= 0 {
			return text[:from+cr], strings.TrimPrefix(text[from+cr+1:], "\n")
		}
		if end >= 0 {
			return text[:from+end], text[from+end+1:]
		}
	}
	return text, ""
}

// lineCount is the number of lines, if they all end alike.
func lineCount(text string) int { return 1 + max(strings.Count(text, "\n"), strings.Count(text, "\r")) }

// numberedLines yields each line of text with its number.
func numberedLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number, rest := 1, text; rest != ""; number++ {
			var line string
			line, rest = cutLine(rest)
			if !yield(number, line) {
				return
			}
		}
	}
}

// quote shortens a cell for a message.
func quote(cell string) string {
	const longest = 40
	if len(cell) > longest {
		cell = strings.ToValidUTF8(cell[:longest], "") + "…"
	}
	return strconv.Quote(cell)
}
