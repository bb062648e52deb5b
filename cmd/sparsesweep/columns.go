package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/report/table"
)

// column is a column of printed rows, and how to get its value from a T.
type column[T any] struct {
	table.Column
	value func(T) table.Value
}

func textColumn[T any](name string, get func(T) string) column[T] {
	return column[T]{table.Column{Name: name, Kind: table.KindText}, func(t T) table.Value { return table.Text(get(t)) }}
}

func optionalTextColumn[T any](name string, get func(T) *string) column[T] {
	return column[T]{table.Column{Name: name, Kind: table.KindText}, func(t T) table.Value { return optionalText(get(t)) }}
}

func optionalText(text *string) table.Value {
	if text == nil {
		return table.Null
	}
	return table.Text(*text)
}

func intColumn[T any, N int | int64](name string, get func(T) N) column[T] {
	return column[T]{table.Column{Name: name, Kind: table.KindInt}, func(t T) table.Value { return table.Int(get(t)) }}
}

func floatColumn[T any](name string, get func(T) *float64) column[T] {
	return column[T]{table.Column{Name: name, Kind: table.KindFloat}, func(t T) table.Value { return table.OptionalFloat(get(t)) }}
}

func timeColumn[T any](name string, get func(T) *time.Time) column[T] {
	return column[T]{table.Column{Name: name, Kind: table.KindTime}, func(t T) table.Value { return table.Time(*cmp.Or(get(t), &time.Time{})) }}
}

func jsonColumn[T any](name string, get func(T) []byte) column[T] {
	return column[T]{table.Column{Name: name, Kind: table.KindJSON}, func(t T) table.Value { return table.Embedded(get(t)) }}
}

// within returns the columns of a part P as columns of the whole T.
func within[T, P any](part func(T) P, columns []column[P]) []column[T] {
	whole := make([]column[T], len(columns))
	for i, c := range columns {
		whole[i] = column[T]{c.Column, func(t T) table.Value { return c.value(part(t)) }}
	}
	return whole
}

// printEach prints to standard output the rows that produce yields.
func printEach[T any](cmd *cobra.Command, format table.Format, columns []column[T], produce func(yield func(T) error) error) error {
	heads, row := make([]table.Column, len(columns)), make([]table.Value, len(columns))
	for i, c := range columns {
		heads[i] = c.Column
	}
	out := table.NewWriter(cmd.OutOrStdout(), format, heads)
	err := produce(func(t T) error {
		for i, c := range columns {
			row[i] = c.value(t)
		}
		return out.Write(row...)
	})
	if err != nil {
		return err
	}
	return out.Close()
}

func printAll[T any](cmd *cobra.Command, format table.Format, columns []column[T], all []T) error {
	return printEach(cmd, format, columns, func(yield func(T) error) error {
		for _, t := range all {
			if err := yield(t); err != nil {
				return err
			}
		}
		return nil
	})
}

// printObject prints one row as a line of JSON.
func printObject[T any](cmd *cobra.Command, columns []column[T], t T) error {
	heads, row := make([]table.Column, len(columns)), make([]table.Value, len(columns))
	for i, c := range columns {
		heads[i], row[i] = c.Column, c.value(t)
	}
	_, err := cmd.OutOrStdout().Write(append(table.AppendObject(nil, heads, row), '\n'))
	return err
}
