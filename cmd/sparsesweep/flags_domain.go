package main

import (
	"errors"
	"io"
	"maps"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/parse"
)

// domainFlags are the keys of a domain in a study file that say how its data is read. Each flag is
// named like its field of the spec.
type domainFlags struct {
	flags  *pflag.FlagSet // these alone, without the command's others
	prefix string
	spec   dataset.Spec
	where  conditions
}

// addDomainFlags adds a flag for each key, after a prefix such as "source-" or none.
func addDomainFlags(cmd *cobra.Command, prefix string) *domainFlags {
	f := &domainFlags{flags: pflag.NewFlagSet(prefix, pflag.ContinueOnError), prefix: prefix, where: conditions{}}
	flags, s := f.flags, &f.spec
	s.MissingValues, s.Header = new([]string), new(bool)
	flags.StringVar(&s.Features, prefix+"features", "", "the variable, columns or second file with the samples")
	flags.StringVar(&s.Labels, prefix+"labels", "", "the variable, column, second file or file-name pattern with the labels, or none")
	flags.IntVar(&s.LabelOffset, prefix+"label-offset", 0, "add this to numeric labels")
	flags.StringVar(&s.MissingLabel, prefix+"missing-label", "", "the `label` that marks a sample as unlabelled")
	flags.Var((*imageShape)(&s.Shape), prefix+"shape", "the height and width of images stored as rows, such as 28x20")
	flags.StringVar(&s.SamplesIn, prefix+"samples-in", "", "rows or columns, where the number of labels does not tell")
	flags.Var(f.where, prefix+"where", "keep the rows with this value; repeat it for more values or columns")
	flags.Var((*columnList)(&s.Exclude), prefix+"exclude", "columns that are no features")
	flags.StringVar(&s.ID, prefix+"id", "", "the `column` that names the samples")
	flags.Var((*columnList)(&s.Categorical), prefix+"categorical", "columns of numbers that are categories")
	flags.Var((*cellList)(s.MissingValues), prefix+"missing-values", "the spellings of a missing cell, in place of the usual ones; [] for none")
	flags.BoolVar(s.Header, prefix+"header", false, "whether a row names the columns, as --header=true or --header=false")
	flags.StringVar(&s.Separator, prefix+"separator", "", "the `character` between cells, or tab or space")
	flags.StringVar(&s.Encoding, prefix+"encoding", "", "the `name` of the text's encoding, such as windows-1252")
	flags.StringVar(&s.Worksheet, prefix+"worksheet", "", "a worksheet's `name`, or its number from 1")
	flags.BoolVar(&s.CaseSensitive, prefix+"case-sensitive", false, "tell apart words that differ only in case")
	cmd.Flags().AddFlagSet(flags)
	return f
}

// apply returns spec with the keys replaced whose flags were given. Of its Where, it replaces only
// the columns that the flag names.
func (f *domainFlags) apply(spec dataset.Spec) dataset.Spec {
	where, _ := url.ParseQuery(spec.Where) // this method wrote it, if anything did
	maps.Copy(where, f.where)
	from, to := reflect.ValueOf(f.spec), reflect.ValueOf(&spec).Elem()
	f.flags.VisitAll(func(flag *pflag.Flag) {
		isField := func(name string) bool { return parse.Fold(f.prefix+name) == parse.Fold(flag.Name) }
		if flag.Changed {
			to.FieldByNameFunc(isField).Set(from.FieldByNameFunc(isField))
		}
	})
	spec.Where = where.Encode()
	return spec
}

// conditions is a flag value such as site=A. A value is taken whole, since a cell may hold a comma.
type conditions url.Values

func (c conditions) Set(text string) error {
	column, value, ok := strings.Cut(text, "=")
	if !ok || column == "" {
		return errors.New("want a column and its value, such as site=A")
	}
	url.Values(c).Add(strings.TrimSpace(column), strings.TrimSpace(value))
	return nil
}

func (c conditions) String() string { return url.Values(c).Encode() }
func (conditions) Type() string     { return "COLUMN=VALUE" }

// columnList is a flag value such as a,b. Repeating the flag adds to it.
type columnList string

func (l *columnList) Set(text string) error {
	*l = columnList(strings.TrimPrefix(string(*l)+","+text, ","))
	return nil
}

func (l columnList) String() string { return string(l) }
func (columnList) Type() string     { return "columns" }

// cellList is a flag value such as NA,-999 or [NA, -999]. Repeating the flag adds to it.
type cellList []string

func (l *cellList) Set(text string) error {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	for cell := range strings.SplitSeq(text, ",") {
		if cell = strings.TrimSpace(cell); cell != "" {
			*l = append(*l, cell)
		}
	}
	return nil
}

func (l cellList) String() string { return strings.Join(l, ",") }
func (cellList) Type() string     { return "list" }

// dataSetFlags say how one data set is read.
type dataSetFlags struct {
	keys    *domainFlags
	options dataset.Options
}

func addDataSetFlags(cmd *cobra.Command) *dataSetFlags {
	f := &dataSetFlags{keys: addDomainFlags(cmd, "")}
	addDataDirFlag(cmd, &f.options.DataDir)
	addMaxDataFlag(cmd, &f.options.MaxBytes)
	return f
}

// load reads a data set, with the flags in place of spec's own keys. The path "-" is standard input.
func (f *dataSetFlags) load(cmd *cobra.Command, spec dataset.Spec) (_ *dataset.Set, err error) {
	options := withProgress(cmd, f.options)
	if spec.Path == "-" {
		spec.Path = "standard input"
		// The one byte more lets the reader see that the input is too large.
		if options.Content, err = io.ReadAll(io.LimitReader(cmd.InOrStdin(), options.MaxBytes+1)); err != nil {
			return nil, err
		}
	}
	domain, err := dataset.Load(cmd.Context(), f.keys.apply(spec), options)
	return domain.Set, err
}

// specOf names the data at a path, or the known set of that name if there is no such file.
func specOf(pathOrName string) dataset.Spec {
	known := slices.ContainsFunc(dataset.Catalog(dataset.Options{}), func(set dataset.Known) bool { return set.Name == pathOrName })
	if _, err := os.Stat(pathOrName); err != nil && known {
		return dataset.Spec{Name: pathOrName}
	}
	return dataset.Spec{Path: pathOrName}
}
