package chatapi_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/reef/reef/sdk/chatapi"
)

func FuzzCheckHMAC(f *testing.F) {
	f.Add("sha256=00", []byte("{}"))
	f.Fuzz(func(t *testing.T, signature string, body []byte) {
		hook, mac := &chatapi.Webhook{Secret: "key"}, hmac.New(sha256.New, []byte("key"))
		mac.Write(body)
		right := hex.EncodeToString(mac.Sum(nil))
		if hook.CheckHMAC(right, "", body) != nil || hook.CheckHMAC(right, "1.", body) == nil {
			t.Fatal("the right signature is refused, or holds for another text")
		}
		if hook.CheckHMAC(signature, "", body) == nil && !strings.Contains(strings.ToLower(signature), right) {
			t.Fatal("it was accepted")
		}
	})
}
