// Command rehearse plays both the model and an ACP client to an agent, so that an image can be tried with no outside network.
// It runs in the agent's network namespace. The model runs each argument as a shell command, and replies with the output.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// The agent's provider must be custom:http://127.0.0.1:11500/v1.
const modelAddress = "127.0.0.1:11500"

func main() {
	log.SetFlags(0)
	address := flag.String("acp", "ws://127.0.0.1:2529/", "the agent's ACP server")
	token := flag.String("token", "", "the gateway's token, unless this is a trusted peer")
	cwd := flag.String("cwd", "/workspace", "the conversations' folder")
	conversations := flag.Int("conversations", 1, "how many run at once")
	rounds := flag.Int("rounds", 1, "how often each goes through the commands")
	flag.Parse()
	if err := serveModel(); err != nil {
		log.Fatal(err)
	}
	var group errgroup.Group
	for range *conversations {
		group.Go(func() error { return converse(context.Background(), *address, *token, *cwd, *rounds, flag.Args()) })
	}
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
}

func serveModel() error {
	model := modelserver.Start()
	model.Respond(func(request modelserver.Request) modelserver.Reply {
		model.Forget()
		last := request.Messages[len(request.Messages)-1]
		prompts := strings.Split(last.Content, "Run: ") // Earlier ones come back as memories.
		if last.Role != "user" || len(prompts) == 1 {
			return modelserver.Reply{Text: last.Content}
		}
		arguments, _ := json.Marshal(map[string]string{"command": prompts[len(prompts)-1]})
		return modelserver.Reply{Calls: []modelserver.Call{{Name: "shell", Arguments: arguments}}}
	})
	base, err := url.Parse(model.URL)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", modelAddress)
	if err != nil {
		return err
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: base.Scheme, Host: base.Host})
	relay := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex() // Otherwise an early answer closes the body, which can cut the answer off.
		proxy.ServeHTTP(w, r)
	})
	go func() { log.Fatal((&http.Server{Handler: relay, ReadHeaderTimeout: time.Minute}).Serve(listener)) }()
	return nil
}

// converse does what Spritz does: it makes a session on one connection, and loads it on another.
func converse(ctx context.Context, address, token, cwd string, rounds int, commands []string) error {
	first, err := dial(ctx, address, token)
	if err != nil {
		return err
	}
	made, err := first.call(ctx, "session/new", object{"cwd": cwd, "mcpServers": []any{}})
	first.close()
	if err != nil {
		return err
	}
	c, err := dial(ctx, address, token)
	if err != nil {
		return err
	}
	defer c.close()
	session := made["sessionId"]
	if _, err := c.call(ctx, "session/load", object{"sessionId": session, "cwd": cwd, "mcpServers": []any{}}); err != nil {
		return err
	}
	for i := range rounds * len(commands) {
		c.said.Reset()
		prompt := []object{{"type": "text", "text": "Run: " + commands[i%len(commands)]}}
		result, err := c.call(ctx, "session/prompt", object{"sessionId": session, "prompt": prompt})
		if err != nil {
			return err
		}
		fmt.Printf("%s\n[%s]\n", c.said.String(), result["stopReason"])
	}
	return nil
}
