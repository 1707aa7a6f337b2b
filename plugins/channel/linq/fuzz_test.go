package linq

import (
	"net/http"
	"strings"
	"testing"

	"github.com/reef/reef/sdk/chatapi"
)

func FuzzSignature(f *testing.F) {
	f.Add("v1,AAAA v2,", "1800000000", []byte("{}"))
	l := &line{hook: chatapi.Webhook{Secret: "whsec_a2V5"}}
	f.Fuzz(func(t *testing.T, signature, stamp string, body []byte) {
		header := http.Header{"Webhook-Signature": {signature}, "X-Webhook-Signature": {signature}, "Webhook-Timestamp": {stamp}, "X-Webhook-Timestamp": {stamp}}
		if err := l.verify(header, body); err == nil || !strings.Contains(err.Error(), "signature") {
			t.Fatalf("without the secret, got %v", err)
		}
	})
}
