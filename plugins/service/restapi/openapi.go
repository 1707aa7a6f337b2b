package main

import (
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	documentPath = "/api/openapi.json"
	schemaPrefix = "#/components/schemas/"
)

func newDocument() *huma.OpenAPI {
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{
			Title: "Reef", Version: version,
			Description: "The gateway of a Reef daemon. An event stream is described as the array of what its `data:` lines hold.",
		},
		Security: []map[string][]string{{"bearer": {}}, {"header": {}}},
		Components: &huma.Components{
			Schemas: huma.NewMapRegistry(schemaPrefix, huma.DefaultSchemaNamer),
			SecuritySchemes: map[string]*huma.SecurityScheme{
				"bearer": {Type: "http", Scheme: "bearer", Description: "A token from POST /pair"},
				"header": {Type: "apiKey", In: "header", Name: "X-Reef-Token", Description: "The same token, past a proxy that drops Authorization"},
			},
			Parameters: map[string]*huma.Param{"agent": header("X-Agent-Id", "The agent, if not the active one")},
		},
	}
}

// serveDocument first adds what the tables don't hold. That can't wait for a request, since the tables read the schemas meanwhile.
func serveDocument(document *huma.OpenAPI) http.HandlerFunc {
	d := describer{document}
	d.describeGateway()
	for _, method := range bridged() {
		d.describeMethod(method)
	}
	return func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, document) }
}

func newOperation(method, path, tag, summary string) *huma.Operation {
	return &huma.Operation{
		Method: method, Path: path, Tags: []string{tag}, Summary: summary, OperationID: huma.GenerateOperationID(method, path, nothing{}),
		Parameters: []*huma.Param{{Ref: "#/components/parameters/agent"}}, Responses: map[string]*huma.Response{},
	}
}

func header(name, description string) *huma.Param {
	return &huma.Param{Name: name, In: "header", Description: description, Schema: &huma.Schema{Type: huma.TypeString}}
}

type content = map[string]*huma.MediaType

func jsonOf(schema *huma.Schema) content { return content{jsonType: {Schema: schema}} }

func streamOf(events ...*huma.Schema) content {
	return content{eventStream: {Schema: &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{AnyOf: events}}}}
}

func errorOf(schema *huma.Schema) *huma.Response {
	return &huma.Response{Description: "Error", Content: jsonOf(schema)}
}

type describer struct{ *huma.OpenAPI }

func schemaOf[T any](d describer) *huma.Schema {
	return d.Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// add describes an operation that is served by something other than a table.
func (d describer) add(op *huma.Operation, request *huma.Schema, answer content) {
	if request != nil {
		op.RequestBody = &huma.RequestBody{Content: jsonOf(request)}
	}
	if answer != nil {
		op.Responses["200"] = &huma.Response{Description: "OK", Content: answer}
	}
	if op.Responses["default"] == nil {
		op.Responses["default"] = errorOf(schemaOf[failure](d))
	}
	d.AddOperation(op)
}

func (d describer) describeMethod(method protoreflect.MethodDescriptor) {
	name := string(method.Name())
	op := newOperation(verbOf(method), bridgePath+name, "Control", "Call Control."+name)
	op.OperationID = name
	request, answer := d.message(method.Input()), jsonOf(d.message(method.Output()))
	if method.IsStreamingServer() {
		answer = streamOf(d.message(method.Output()), schemaOf[streamEnd](d), schemaOf[failure](d))
	}
	if op.Method == http.MethodGet {
		op.Parameters = append(op.Parameters, &huma.Param{Name: "q", In: "query", Extensions: map[string]any{"content": jsonOf(request)}})
		request = nil
	}
	d.add(op, request, answer)
}

// message describes a message as protojson writes it.
func (d describer) message(message protoreflect.MessageDescriptor) *huma.Schema {
	name, known := string(message.FullName()), d.Components.Schemas.Map()
	if known[name] == nil {
		schema := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{}, AdditionalProperties: false}
		known[name] = schema
		for i := range message.Fields().Len() {
			field := message.Fields().Get(i)
			schema.Properties[field.TextName()] = d.field(field)
		}
	}
	return &huma.Schema{Ref: schemaPrefix + name}
}

func (d describer) field(field protoreflect.FieldDescriptor) *huma.Schema {
	switch {
	case field.IsMap():
		return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: d.value(field.MapValue())}
	case field.IsList():
		return &huma.Schema{Type: huma.TypeArray, Items: d.value(field)}
	case field.Message() != nil && field.ContainingOneof() == nil:
		return &huma.Schema{AnyOf: []*huma.Schema{d.value(field), {Type: huma.TypeNull}}}
	}
	return d.value(field)
}

func (d describer) value(field protoreflect.FieldDescriptor) *huma.Schema {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return d.message(field.Message())
	case protoreflect.EnumKind:
		schema, values := &huma.Schema{Type: huma.TypeString}, field.Enum().Values()
		for i := range values.Len() {
			schema.Enum = append(schema.Enum, string(values.Get(i).Name()))
		}
		return schema
	case protoreflect.BoolKind:
		return &huma.Schema{Type: huma.TypeBoolean}
	case protoreflect.StringKind:
		return &huma.Schema{Type: huma.TypeString}
	case protoreflect.BytesKind:
		return &huma.Schema{Type: huma.TypeString, ContentEncoding: "base64"}
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return &huma.Schema{Type: huma.TypeNumber}
	case protoreflect.Int64Kind, protoreflect.Uint64Kind, protoreflect.Sint64Kind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return &huma.Schema{Type: huma.TypeString, Format: "int64"}
	default:
		return &huma.Schema{Type: huma.TypeInteger}
	}
}
