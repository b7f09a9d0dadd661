package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/sequentdb/sequent/integration/internal/typedjson"
)

// builtInFiles can be imported with no reference, as in Confluent's registry.
var builtInFiles = map[string]string{
	"confluent/meta.proto": `syntax = "proto3"; package confluent; import "google/protobuf/descriptor.proto";
		message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
		extend google.protobuf.FileOptions { Meta file_meta = 1088; }
		extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
		extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
		extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
		extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }`,
	"confluent/type/decimal.proto": `syntax = "proto3"; package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }`,
	"google/type/date.proto":       googleType + `Date { int32 year = 1; int32 month = 2; int32 day = 3; }`,
	"google/type/timeofday.proto":  googleType + `TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }`,
	"google/type/decimal.proto":    googleType + `Decimal { string value = 1; }`,
	"google/type/money.proto":      googleType + `Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }`,
	"google/type/latlng.proto":     googleType + `LatLng { double latitude = 1; double longitude = 2; }`,
}

const (
	googleType = `syntax = "proto3"; package google.type; message `
	// mainFile is a name that no schema imports.
	mainFile = "(the record's schema)"
	// mostMessageDepth bounds the nesting of a record, and of the message that it names in its file.
	mostMessageDepth = 100
)

func compileProtobuf(ctx context.Context, text string, references []reference) (reader, error) {
	sources := maps.Clone(builtInFiles)
	for _, r := range references {
		sources[r.name] = r.text
	}
	sources[mainFile] = text
	resolver := &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(sources)}
	files, err := (&protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolver)}).Compile(ctx, mainFile)
	if err != nil {
		return nil, err
	}
	return func(dst, content []byte) ([]byte, error) {
		descriptor, content, err := chooseMessage(files[0], content)
		if err != nil {
			return nil, err
		}
		message := dynamicpb.NewMessage(descriptor)
		if err := (proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: mostMessageDepth}).Unmarshal(content, message); err != nil {
			return nil, err
		}
		return appendMessage(dst, message), nil
	}, nil
}

var errNoMessage = errors.New("it names no message of the schema")

func chooseMessage(file protoreflect.FileDescriptor, content []byte) (chosen protoreflect.MessageDescriptor, rest []byte, err error) {
	path, rest, err := new(sr.ConfluentHeader).DecodeIndex(content, mostMessageDepth)
	if err != nil || len(path) == 0 {
		return nil, nil, errNoMessage
	}
	messages := file.Messages()
	for _, index := range path {
		if index < 0 || index >= messages.Len() {
			return nil, nil, errNoMessage
		}
		chosen = messages.Get(index)
		messages = chosen.Messages()
	}
	return chosen, rest, nil
}

// appendMessage leaves out a field that can tell that it is not set, and has no default of its own.
func appendMessage(dst []byte, message protoreflect.Message) []byte {
	if written, isKnown := appendWellKnown(dst, message); isKnown {
		return written
	}
	dst = append(dst, '{')
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		if field := fields.Get(i); !field.HasPresence() || field.HasDefault() || message.Has(field) {
			dst = appendField(typedjson.AppendName(dst, string(field.Name())), field, message.Get(field))
		}
	}
	return append(dst, '}')
}

func appendField(dst []byte, field protoreflect.FieldDescriptor, value protoreflect.Value) []byte {
	switch {
	case field.IsList():
		dst = append(dst, '[')
		for i := range value.List().Len() {
			dst = appendValue(typedjson.AppendComma(dst), field, value.List().Get(i))
		}
		return append(dst, ']')
	case field.IsMap():
		dst = append(dst, '{')
		for key, item := range value.Map().Range {
			dst = appendValue(typedjson.AppendName(dst, key.String()), field.MapValue(), item)
		}
		return append(dst, '}')
	}
	return appendValue(dst, field, value)
}

func appendValue(dst []byte, field protoreflect.FieldDescriptor, value protoreflect.Value) []byte {
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return appendMessage(dst, value.Message())
	case protoreflect.StringKind:
		return typedjson.AppendText(dst, value.String())
	case protoreflect.BytesKind:
		return typedjson.AppendBytes(dst, value.Bytes())
	case protoreflect.FloatKind:
		return typedjson.AppendFloat(dst, value.Float(), 32)
	case protoreflect.DoubleKind:
		return typedjson.AppendFloat(dst, value.Float(), 64)
	case protoreflect.EnumKind:
		if known := field.Enum().Values().ByNumber(value.Enum()); known != nil {
			return typedjson.AppendText(dst, string(known.Name()))
		}
		return strconv.AppendInt(dst, int64(value.Enum()), 10)
	default: // an integer or a boolean
		return append(dst, value.String()...)
	}
}

// appendWellKnown writes a message that stands for one value. A schema may give such a name to something else.
func appendWellKnown(dst []byte, message protoreflect.Message) (written []byte, isKnown bool) {
	defer func() { isKnown = recover() == nil && isKnown }()
	fields := message.Descriptor().Fields()
	field := func(number protoreflect.FieldNumber) protoreflect.Value { return message.Get(fields.ByNumber(number)) }
	switch name := string(message.Descriptor().FullName()); name {
	case "google.protobuf.Timestamp":
		return typedjson.AppendTime(dst, time.Unix(field(1).Int(), field(2).Int())), true
	case "google.protobuf.Duration":
		return typedjson.AppendFloat(dst, float64(field(1).Int())+float64(field(2).Int())/1e9, 64), true
	case "google.protobuf.Struct", "google.protobuf.Value", "google.protobuf.ListValue":
		written, err := protojson.MarshalOptions{}.MarshalAppend(dst, message.Interface())
		return written, err == nil
	case "google.type.Date":
		return fmt.Appendf(dst, `"%04d-%02d-%02d"`, field(1).Int(), field(2).Int(), field(3).Int()), true
	case "google.type.TimeOfDay":
		return fmt.Appendf(dst, `"%02d:%02d:%02d.%09d"`, field(1).Int(), field(2).Int(), field(3).Int(), field(4).Int()), true
	case "confluent.type.Decimal":
		if unscaled := field(1).Bytes(); len(unscaled) <= mostDecimalBytes {
			return typedjson.AppendDecimal(dst, unscaled, int(field(3).Int())), true
		}
	default:
		if isWrapper := strings.HasPrefix(name, "google.protobuf.") && strings.HasSuffix(name, "Value"); isWrapper && fields.Len() == 1 || name == "google.type.Decimal" {
			return appendValue(dst, fields.Get(0), field(1)), true
		}
	}
	return nil, false
}
