package scaffold

import (
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/dataset"
)

const heading = `# A first study of these two domains. Check how the data is read, and then: sparsesweep run FILE
# A list gives the values to try. Add more, and only the new trials are run.
`

func (p plan) text(specs [2]dataset.Spec) []byte {
	out := bytes.NewBufferString(heading)
	write := func(indent int, settings ...setting) {
		for _, s := range settings {
			line := strings.TrimRight(strings.Repeat("  ", indent)+s.key+": "+s.value, " ")
			if s.comment != "" {
				line = fmt.Sprintf("%-37s # %s", line, s.comment)
			}
			out.WriteString(line + "\n")
		}
	}
	write(0, p.metric(), p.seeds(), setting{key: "data"})
	for side, spec := range specs {
		write(1, setting{key: dataset.Side(side).String()})
		write(2, append(domainKeys(spec), p.counts(side)...)...)
	}
	write(0, setting{key: "parameters"})
	write(1, p.grid()...)
	return out.Bytes()
}

// domainKeys returns the keys that say how a domain is read, if they are set.
func domainKeys(s dataset.Spec) (list []setting) {
	add := func(key, value string, isSet bool) {
		if isSet {
			list = append(list, setting{key: key, value: value})
		}
	}
	addText := func(key, text string) { add(key, quote(text), text != "") }
	addText("name", s.Name)
	addText("path", s.Path)
	addText("worksheet", s.Worksheet)
	add("where", whereText(s.Where), s.Where != "")
	addText("features", s.Features)
	addText("labels", s.Labels)
	addText("id", s.ID)
	addText("exclude", s.Exclude)
	addText("categorical", s.Categorical)
	add("label_offset", strconv.Itoa(s.LabelOffset), s.LabelOffset != 0)
	addText("missing_label", s.MissingLabel)
	add("shape", fmt.Sprintf("[%d, %d]", s.Shape[0], s.Shape[1]), s.Shape != [2]int{})
	addText("samples_in", s.SamplesIn)
	addText("separator", s.Separator)
	addText("encoding", s.Encoding)
	add("case_sensitive", "true", s.CaseSensitive)
	if s.Header != nil {
		add("header", strconv.FormatBool(*s.Header), true)
	}
	if s.MissingValues != nil {
		add("missing_values", listText(*s.MissingValues), true)
	}
	return list
}

func whereText(encoded string) string {
	where, _ := url.ParseQuery(encoded) // the data was read with it
	var conditions []string
	for _, column := range slices.Sorted(maps.Keys(where)) {
		values := listText(where[column])
		if len(where[column]) == 1 {
			values = quote(where[column][0])
		}
		conditions = append(conditions, quote(column)+": "+values)
	}
	return "{" + strings.Join(conditions, ", ") + "}"
}

func listText(items []string) string { return "[" + strings.Join(quoteAll(items), ", ") + "]" }

var (
	plainText = regexp.MustCompile(`^(\.\./|[\w/])[\w./-]*$`)
	nullText  = regexp.MustCompile(`^(?i)null$`)
)

// quote writes text as YAML. A study file takes a value by its spelling, so 007 and no may stay bare.
func quote(text string) string {
	if plainText.MatchString(text) && !nullText.MatchString(text) {
		return text
	}
	return strconv.Quote(text) // YAML has all of Go's escapes
}

func quoteAll(texts []string) []string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return quoted
}
