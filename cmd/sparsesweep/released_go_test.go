//go:build unix

package main

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/testenv"
)

// addGo lists the exported names of every package that another module can import.
func (n *names) addGo(t *testing.T) {
	list := func(args ...string) string {
		cmd := exec.Command("go", append([]string{"list"}, args...)...)
		cmd.Dir, cmd.Stderr = testenv.Root(), os.Stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("go list: %v", err)
		}
		return strings.TrimSpace(string(out))
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(list("-export", "-f", "{{.Export}}", path))
	})
	for path := range strings.FieldsSeq(list("-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")) {
		if strings.Contains(path, "/internal/") {
			continue
		}
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				n.addObject("go "+pkg.Name()+"."+name, object)
			}
		}
	}
}

func (n *names) addObject(name string, object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		n.add("%s const %s = %s", name, spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		n.add("%s var %s", name, spell(object.Type()))
	case *types.TypeName:
		n.addType(name, object.Type())
	default:
		n.add("%s %s", name, spell(object.Type()))
	}
}

func (n *names) addType(name string, typ types.Type) {
	fields, isStruct := typ.Underlying().(*types.Struct)
	if !isStruct { // an interface is one line, because a further method breaks those who implement it
		n.add("%s type %s", name, spell(typ.Underlying()))
	} else {
		n.add("%s type struct", name)
		for field := range fields.Fields() {
			if field.Exported() {
				n.add("%s.%s field %s", name, field.Name(), spell(field.Type()))
			}
		}
	}
	onValue := types.NewMethodSet(typ)
	for method := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		if m := method.Obj(); m.Exported() {
			receiver := "method"
			if onValue.Lookup(m.Pkg(), m.Name()) == nil {
				receiver = "pointer method"
			}
			n.add("%s.%s %s %s", name, m.Name(), receiver, spell(m.Type()))
		}
	}
}

// spell writes a type without the names of a function's parameters, which may change.
func spell(typ types.Type) string {
	if signature, ok := typ.(*types.Signature); ok && signature.TypeParams() == nil {
		unnamed := func(tuple *types.Tuple) *types.Tuple {
			var vars []*types.Var
			for v := range tuple.Variables() {
				vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
			}
			return types.NewTuple(vars...)
		}
		typ = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
	}
	return types.TypeString(typ, (*types.Package).Name)
}
