package objective

// Layouts says how the files of a study's domains were laid out. It is no part of any identity:
// the same samples under other names give the same trials.
type Layouts struct {
	Source Layout `json:"source,omitzero"`
	Target Layout `json:"target,omitzero"`
}

// Layout is what it takes to read another file like a domain's own. It is stored in studies and in
// model files, so a key may be added but never changed.
type Layout struct {
	Features []string `json:"features,omitempty"` // the names of the columns, in the order of training
	ID       string   `json:"id,omitempty"`       // the name of a column
	Labels   string   `json:"labels,omitempty"`   // likewise, or without a header its position

	// The domain's keys of these names.
	LabelOffset   int       `json:"label_offset,omitempty"`
	MissingLabel  string    `json:"missing_label,omitempty"`
	MissingValues *[]string `json:"missing_values,omitempty"`
	Header        *bool     `json:"header,omitempty"`
	Separator     string    `json:"separator,omitempty"`
	Encoding      string    `json:"encoding,omitempty"`
	Worksheet     string    `json:"worksheet,omitempty"`
	CaseSensitive bool      `json:"case_sensitive,omitempty"`
}
