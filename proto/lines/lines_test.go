package lines_test

import (
	"encoding/json"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"

	"github.com/reef/reef/proto/lines"
	"github.com/reef/reef/proto/reefv1"
)

// filled sets every field, so that one added to the protocol is covered.
func filled[M proto.Message](t *rapid.T, message M) M {
	fields := message.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if field.IsList() {
			image := &reefv1.Image{MediaType: "image/png", Data: rapid.SliceOf(rapid.Byte()).Draw(t, "data")}
			message.ProtoReflect().Mutable(field).List().Append(protoreflect.ValueOfMessage(image.ProtoReflect()))
			continue
		}
		value := map[protoreflect.Kind]any{
			protoreflect.StringKind: rapid.String().Draw(t, "text") + `,"body":` + "}\n",
			protoreflect.Uint32Kind: rapid.Uint32Min(1).Draw(t, "number"),
			protoreflect.BoolKind:   true,
		}[field.Kind()]
		message.ProtoReflect().Set(field, protoreflect.ValueOf(value))
	}
	return message
}

func TestQuickFormsAgreeWithProtobufJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		request, gotRequest := filled(t, &reefv1.CallRequest{}), &reefv1.CallRequest{}
		frame, err := lines.Split(lines.Last(3, request, nil).Line())
		if err != nil || frame.ID != 3 || lines.DecodeCall(frame.Body, gotRequest) != nil || !proto.Equal(gotRequest, request) {
			t.Fatalf("got %v, %v", gotRequest, err)
		}
		response, gotResponse := filled(t, &reefv1.CallResponse{}), &reefv1.CallResponse{}
		err = json.Unmarshal(lines.Last(3, response, nil).Line(), &frame)
		if err != nil || lines.Decode(frame.Body, gotResponse) != nil || !proto.Equal(gotResponse, response) {
			t.Fatalf("got %v, %v", gotResponse, err)
		}
		failure := filled(t, &reefv1.CallResponse{}).GetOutput()
		frame, err = lines.Split(lines.Last(3, nil, reefv1.Failf(0, "%s", failure)).Line())
		if err != nil || frame.HasBody() || frame.Err().Error() != failure {
			t.Fatalf("got %v, %v", frame.Err(), err)
		}
	})
}
