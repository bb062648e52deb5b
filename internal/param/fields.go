package param

import (
	"fmt"
	"reflect"

	"github.com/sparsesweep/sparsesweep/internal/parse"
)

// Fields ties parameters to the fields of the struct T, so that code can use a configuration with
// its proper types. A field belongs to the parameter of its name, less case and underscores:
// ImageSize to image_size.
type Fields[T any] struct {
	// Parameters has the parameter of each field, in the order of the fields.
	Parameters []*Parameter
}

// FieldsOf finds the parameter of each field of T. It panics if one has none.
func FieldsOf[T any](table *Table) Fields[T] {
	var f Fields[T]
	for field := range reflect.TypeFor[T]().Fields() {
		name, ok := parse.Match(field.Name, table.Names())
		if !ok {
			panic(fmt.Sprintf("param: the field %s has no row in the table of parameters", field.Name))
		}
		f.Parameters = append(f.Parameters, table.Lookup(name))
	}
	return f
}

// Make returns a T with each field set to what value gives for its parameter, such as
// [Config.Value]. The zero Value leaves a field zero.
func (f Fields[T]) Make(value func(*Parameter) Value) T {
	var made T
	fields := reflect.ValueOf(&made).Elem()
	for i, p := range f.Parameters {
		switch field, v := fields.Field(i), value(p); field.Kind() {
		case reflect.String:
			field.SetString(v.text)
		case reflect.Bool:
			field.SetBool(v.number != 0)
		case reflect.Int:
			field.SetInt(int64(v.number))
		default:
			field.SetFloat(v.number)
		}
	}
	return made
}

// Value returns field number i of s.
func (f Fields[T]) Value(s *T, i int) Value {
	switch field := reflect.ValueOf(s).Elem().Field(i); field.Kind() {
	case reflect.String:
		return Text(field.String())
	case reflect.Bool:
		return Bool(field.Bool())
	case reflect.Int:
		return Number(float64(field.Int()))
	default:
		return Number(field.Float())
	}
}

// Keep returns s with the fields zeroed whose parameters keep rejects.
func (f Fields[T]) Keep(s T, keep func(*Parameter) bool) T {
	fields := reflect.ValueOf(&s).Elem()
	for i, p := range f.Parameters {
		if !keep(p) {
			fields.Field(i).SetZero()
		}
	}
	return s
}
