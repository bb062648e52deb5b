package arrayfile

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

const maxThriftDepth = 16

// decodeThrift decodes the struct at the start of b and returns its size. The decoder allocates
// the lengths that lists claim, so they are walked first.
func decodeThrift[T any](b []byte, v *T) (size int, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	protocol := new(thrift.CompactProtocol)
	r := protocol.NewReaderFromBytes(b)
	if err := walkThrift(r, thrift.STRUCT, 0); err != nil {
		return 0, err
	}
	return r.BytesRead(), thrift.Unmarshal(protocol, b[:r.BytesRead()], v)
}

// walkThrift skips a value. Each takes at least a byte, so a false length runs into the end.
func walkThrift(r thrift.Reader, kind thrift.Type, depth int) (err error) {
	if depth > maxThriftDepth {
		return errors.New("structures nested too deeply")
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		_, err = r.ReadBytes()
	case thrift.LIST:
		var list thrift.List
		for list, err = r.ReadList(); err == nil && list.Size > 0; list.Size-- {
			err = walkThrift(r, list.Type, depth+1)
		}
	case thrift.STRUCT:
		for err == nil {
			var field thrift.Field
			if field, err = r.ReadField(); err != nil || field.Type == thrift.STOP {
				break
			}
			if field.Type != thrift.TRUE && field.Type != thrift.FALSE { // such a field is all in its type
				err = walkThrift(r, field.Type, depth+1)
			}
		}
	default:
		err = fmt.Errorf("a value of type %d", kind)
	}
	return err
}
