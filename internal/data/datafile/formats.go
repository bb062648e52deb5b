package datafile

// formats is tried in order, on content from which gzip and bzip2 are already removed.
var formats = []struct {
	detect      func(input) bool
	readSamples func(*reader, input) (*Table, error)
	readLabels  func(*reader, input) ([]string, error) // nil if it cannot be a file of labels
}{
	{isArrayFile, (*reader).readArrayFile, (*reader).readArrayLabels},
	{isIDX, (*reader).readIDX, (*reader).readIDXLabels},
	{isWorkbook, (*reader).readWorkbook, (*reader).readWorkbookLabels},
	{isZip, (*reader).readImageZip, nil},
	{isImage, (*reader).readOneImage, nil},
}

// readSamples reads r.Path. A file in none of the formats is read as text.
func (r *reader) readSamples() (*Table, error) {
	if info, err := r.stat(r.Path); err == nil && info.IsDir() && r.Stream == nil {
		return r.readImageFolder()
	}
	in, err := r.open()
	if err != nil {
		return nil, err
	}
	defer in.close()
	for _, f := range formats {
		if f.detect(in) {
			return f.readSamples(r, in)
		}
	}
	return r.readTextSamples(in)
}

// readLabels is readSamples for a file of labels.
func (r *reader) readLabels() ([]string, error) {
	in, err := r.open()
	if err != nil {
		return nil, err
	}
	defer in.close()
	for _, f := range formats {
		if f.readLabels != nil && f.detect(in) {
			return f.readLabels(r, in)
		}
	}
	return r.readTextLabels(in)
}
