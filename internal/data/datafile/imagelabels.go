package datafile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

var (
	labelInName = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:label|class)[ _=-]?([\pL\d]+)`)
	splitFolder = regexp.MustCompile(`(?i)^(train(ing)?|test(ing)?|val(id(ation)?)?)$`)
)

// imageLabels takes labels from the request's pattern, or else from names such as
// id_7_label_3.png, or else from the subfolders. It returns nil if there are none.
func (r *reader) imageLabels(files []imageFile) ([]string, error) {
	switch r.Labels {
	case NoLabels:
		return nil, nil
	case "":
		if labels, _ := labelsByPattern(files, labelInName); labels != nil {
			return labels, nil
		}
		return labelsByFolder(files)
	}
	pattern, err := regexp.Compile(r.Labels)
	if err != nil || pattern.NumSubexp() != 1 {
		return nil, usererr.Errorf(`labels is %q, which is neither a file nor a regular expression with one group; use a pattern such as label_(\d+), or remove it to label by subfolder`, r.Labels)
	}
	labels, unmatched := labelsByPattern(files, pattern)
	if labels == nil {
		return nil, usererr.Errorf("%s: the name does not match the labels pattern %s; correct the pattern, or rename the file", unmatched, r.Labels)
	}
	return labels, nil
}

// labelsByPattern tries each file's name, and then its path. If some file does not match, it
// returns that file's name and no labels.
func labelsByPattern(files []imageFile, pattern *regexp.Regexp) (labels []string, unmatched string) {
	for _, f := range files {
		match := pattern.FindStringSubmatch(path.Base(f.name))
		if match == nil && pattern != labelInName {
			match = pattern.FindStringSubmatch(f.name)
		}
		if match == nil {
			return nil, f.name
		}
		labels = append(labels, match[1])
	}
	return labels, ""
}

// labelsByFolder uses the first level of folders at which the files part. Those that lie beside
// the folders are unlabelled.
func labelsByFolder(files []imageFile) ([]string, error) {
	shared := ""
	for {
		folder, _, ok := strings.Cut(files[0].name[len(shared):], "/")
		if !ok || slices.ContainsFunc(files, func(f imageFile) bool { return !strings.HasPrefix(f.name, shared+folder+"/") }) {
			break
		}
		shared += folder + "/"
	}
	labels, found := make([]string, len(files)), false
	for i, f := range files {
		folder, _, ok := strings.Cut(f.name[len(shared):], "/")
		if !ok {
			continue
		}
		if splitFolder.MatchString(folder) {
			return nil, usererr.Errorf("its folder %s looks like a part of the data, not a class; set path to that folder, or set labels to a pattern such as ([^/]+)/[^/]+$", shared+folder)
		}
		labels[i], found = folder, true
	}
	if !found {
		return nil, nil
	}
	return labels, nil
}
