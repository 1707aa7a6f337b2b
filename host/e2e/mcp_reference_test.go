package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// referenceServer is the program of one of the protocol's reference servers. docs/mcp.md says how to install them.
func referenceServer(t *testing.T, name string) string {
	folder := testkit.Folder(t, "REEF_TEST_MCP_SERVERS", "the folder in which npm installed the reference servers")
	return filepath.Join(folder, "node_modules", ".bin", "mcp-server-"+name)
}

func (f *fixture) useEverything() {
	f.Helper()
	f.toolTurn(
		toolStep{calls("tool_search", "query", "sum of two numbers"), `^Loaded and ready to call: all__get-sum`},
		toolStep{callsWith("all__get-sum", `{"a": 2, "b": "40"}`), `is 42`},
		toolStep{callsWith("all__get-sum", `{"a": 2, "b": []}`), `^Error: .*(?s:.*)number`},
		toolStep{calls("all__echo", "message", "héllo\n世界"), `héllo\n世界`},
		toolStep{calls("all__get-tiny-image"), `\[image: image/png, \d+ bytes, not shown\]`},
		toolStep{calls("all__get-structured-content", "location", "Chicago"), `"temperature"`},
		toolStep{callsWith("all__get-resource-links", `{"count": 2}`), `\[link to .*demo://`},
		toolStep{callsWith("all__get-resource-reference", `{"resourceType": "Blob"}`), `\[resource demo://.* bytes, not shown\]`},
	)
}

func TestMCPEverythingOverStdio(t *testing.T) {
	program := referenceServer(t, "everything")
	newFixture(t, mcpOn+fmt.Sprintf("[[mcp.servers]]\nname = 'all'\ncommand = %q\n", program)).useEverything()
}

func TestMCPEverythingOverHTTP(t *testing.T) {
	program := referenceServer(t, "everything")
	f := newFixture(t, mcpOn)
	// Left alone, it listens on every address and can't say which free port it got.
	preload := filepath.Join(f.home, "loopback.cjs")
	f.write(preload, `const { Server } = require("net"), listen = Server.prototype.listen;
		Server.prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => console.log("port", this.address().port)) };`)
	server := exec.CommandContext(t.Context(), "node", "--require", preload, program, "streamableHttp")
	server.Env = []string{}
	stdout, err := server.StdoutPipe()
	f.must(err)
	f.must(server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	var port int
	for lines := bufio.NewScanner(stdout); port == 0 && lines.Scan(); {
		_, _ = fmt.Sscanf(lines.Text(), "port %d", &port)
	}
	f.addConfig(fmt.Sprintf("[[mcp.servers]]\nname = 'all'\nurl = 'http://127.0.0.1:%d/mcp'\n", port))
	f.useEverything()
}

// The server is told that it may use the whole home folder, so only the kernel is in its way.
func TestMCPFilesystemIsHeldByTheKernel(t *testing.T) {
	program := referenceServer(t, "filesystem")
	f := newFixture(t, "autonomy.auto_approve = ['fs__write_file']\n"+mcpOn+
		fmt.Sprintf("[[mcp.servers]]\nname = 'fs'\ncommand = %q\nargs = ['~/']\nwrite = ['~/notes']\nread = ['~/books']\n", program))
	note, diary := filepath.Join(f.home, "notes", "a.txt"), filepath.Join(f.home, "diary")
	book := filepath.Join(f.home, "books", "b.txt")
	f.write(book, "a story")
	f.write(note, "old")
	f.write(diary, "dear diary")
	f.toolTurn(
		toolStep{calls("fs__write_file", "path", note, "content", "new"), `Successfully wrote`},
		toolStep{calls("fs__read_text_file", "path", note), `^new$`},
		toolStep{calls("fs__read_text_file", "path", diary), "(?s)^Error: .*(ENOENT|EACCES).*`read` and `write`"},
		toolStep{calls("fs__read_text_file", "path", book), `^a story$`},
		toolStep{calls("fs__write_file", "path", book, "content", "new"), `^Error: .*(EROFS|EACCES)`},
		toolStep{calls("fs__write_file", "path", diary, "content", "new"), ``}, // It may land in the server's own /tmp.
		toolStep{calls("fs__move_file", "source", note, "destination", note+".old"), `^Refused`},
	)
	if got, _ := os.ReadFile(diary); string(got) != "dear diary" {
		t.Errorf("the diary holds %q", got)
	}
}
