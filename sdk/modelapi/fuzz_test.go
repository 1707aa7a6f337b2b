package modelapi_test

import (
	"testing"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

func FuzzComplaint(f *testing.F) {
	f.Add(uint16(429), `{"error": {"message": "Try again in 1m2.5s", "code": 429, "details": [{"retryDelay": "3s"}]}}`)
	f.Add(uint16(502), "<html><title>Bad gateway</title></html>")
	f.Fuzz(func(t *testing.T, status uint16, body string) {
		c := modelapi.ParseComplaint(int(status), body)
		if _, known := reefv1.FailureKind_name[int32(c.Kind())]; !known || c.Delay < 0 || c.Delay.Milliseconds() >= 1<<32 {
			t.Fatalf("got %+v", c)
		}
	})
}
