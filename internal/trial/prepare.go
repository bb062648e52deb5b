package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// File is a study file. Its data paths are relative to the folder of Path.
type File struct {
	Path    string
	Content []byte // nil to read Path
}

// Files returns the study files at these paths.
func Files(paths ...string) []File {
	files := make([]File, len(paths))
	for i, path := range paths {
		files[i].Path = path
	}
	return files
}

// PrepareOptions says where data is found, and how much is allowed.
type PrepareOptions struct {
	DataDir  string
	Limits   Limits
	Download func(file string, done, total int64) // as [dataset.Options.Progress]; may be nil
}

// Batch is studies that are ready to submit.
type Batch struct {
	Studies  []*study.Study
	Blobs    map[string][]byte // the encoded sets, by hash
	Warnings []string          // each starts with its file and line
}

// Load is a [Loader] of the batch's sets.
func (b *Batch) Load(_ context.Context, hash string) ([]byte, error) {
	blob, ok := b.Blobs[hash]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return blob, nil
}

// Prepare reads study files and their data, and checks that every trial can run. It returns all
// of the studies or an error. A refusal names the study file's line.
func Prepare(ctx context.Context, files []File, options PrepareOptions) (*Batch, error) {
	docs, err := ReadFiles(files)
	if err != nil {
		return nil, err
	}
	p := newPreparer(options)
	for _, doc := range docs {
		if err := p.add(ctx, doc, true); err != nil {
			return nil, err
		}
	}
	return p.batch, nil
}

// PrepareUnranked is [Prepare] for a study whose trials are run one by one and never ranked, so
// that it need not have a metric.
func PrepareUnranked(ctx context.Context, doc *study.Document, options PrepareOptions) (*Batch, error) {
	p := newPreparer(options)
	if err := p.add(ctx, doc, false); err != nil {
		return nil, err
	}
	return p.batch, nil
}

// ReadFiles parses study files without reading their data. It refuses two studies of one name.
func ReadFiles(files []File) ([]*study.Document, error) {
	var all []*study.Document
	named := map[string]*study.Document{}
	for _, file := range files {
		docs, err := file.parse()
		if err != nil {
			return nil, err
		}
		for _, doc := range docs {
			if first := named[doc.Study.Name]; first != nil {
				return nil, doc.Locate(study.Blamef("name", "%q is also the name of the study at %s; give each study a name of its own",
					doc.Study.Name, first.Place("name")))
			}
			named[doc.Study.Name] = doc
		}
		all = append(all, docs...)
	}
	return all, nil
}

func (f File) parse() ([]*study.Document, error) {
	if f.Content != nil {
		return study.Parse(f.Path, f.Content)
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, fileRefusal("read study file", f.Path, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, study.MaxFileSize+1))
	if err != nil {
		return nil, fileRefusal("read study file", f.Path, err)
	}
	return study.Parse(f.Path, content)
}

func fileRefusal(action, path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return usererr.Errorf("cannot %s %s: %w", action, path, err)
}

type preparer struct {
	options PrepareOptions
	batch   *Batch

	// The latest data, which the next study of a batch often has too.
	specs [2]dataset.Spec
	pair  *dataset.Pair
	data  study.Data
}

func newPreparer(options PrepareOptions) *preparer {
	return &preparer{options: options, batch: &Batch{Blobs: map[string][]byte{}}}
}

func (p *preparer) add(ctx context.Context, doc *study.Document, ranked bool) error {
	if err := p.load(ctx, doc); err != nil {
		return err
	}
	s := &doc.Study
	s.Data = p.data
	if !doc.Has("metric.name") && len(p.pair.Domain(dataset.Target).Set.Classes()) == 0 {
		s.Metric.Name = study.LabelFreeScore
	}
	if ranked {
		if err := checkRanking(s, p.pair); err != nil {
			return doc.Locate(err)
		}
	}
	if err := checkTrials(ctx, s, p.pair, p.options.Limits); err != nil {
		return doc.Locate(err)
	}
	p.batch.Studies = append(p.batch.Studies, s)
	p.batch.Warnings = append(p.batch.Warnings, warnings(doc, p.pair)...)
	return nil
}

func (p *preparer) load(ctx context.Context, doc *study.Document) error {
	specs := [2]dataset.Spec{doc.Source, doc.Target}
	specs[0].Dir, specs[1].Dir = filepath.Dir(doc.File), filepath.Dir(doc.File)
	if p.pair != nil && specs == p.specs {
		return nil
	}
	pair, err := dataset.LoadPair(ctx, specs[0], specs[1], dataset.Options{
		DataDir: p.options.DataDir, MaxBytes: p.options.Limits.DataSize, Progress: p.options.Download,
		Note: func(note string) {
			if note = doc.Place("data") + ": " + note; !slices.Contains(p.batch.Warnings, note) {
				p.batch.Warnings = append(p.batch.Warnings, note)
			}
		},
	})
	if err != nil {
		return fmt.Errorf("%s: %w", doc.Place(domainMentioned(err)), err)
	}
	p.specs, p.pair = specs, pair
	p.data = describe(pair, func(set *dataset.Set) string {
		if set == nil {
			return ""
		}
		blob := set.Encode()
		hash := BlobHash(blob)
		p.batch.Blobs[hash] = blob
		return hash
	})
	return nil
}

// domainMentioned returns the key of the domain that an error from [dataset.LoadPair] is about.
func domainMentioned(err error) string {
	text := err.Error()
	for _, side := range []string{"source", "target"} {
		if strings.HasPrefix(text, side+": ") {
			return "data." + side
		}
	}
	source, target := strings.Contains(text, "the source"), strings.Contains(text, "the target")
	switch {
	case source && !target:
		return "data.source"
	case target && !source:
		return "data.target"
	}
	return "data"
}
