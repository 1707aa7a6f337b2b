package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// instance is one launch of a plugin.
type instance struct {
	plugin   *registry.Plugin
	slot     *slot
	roots    []string
	hardware hardware
	// delay is the back-off before its launch.
	delay time.Duration
	// plan is what it was given, once it has been.
	plan atomic.Pointer[launch]

	// life ends, with the reason as its cause, when the process has to go or has gone.
	life context.Context
	stop context.CancelCauseFunc
	// These are closed once the process exists, once conn is set, and once the process is no more.
	spawned, ready, gone chan struct{}
	conn                 *grpc.ClientConn

	// The supervisor's mutex guards these.
	calls int
	timer *time.Timer
}

// run is the life of the process, from its launch to its end.
func (s *Supervisor) run(in *instance) {
	if in.delay > 0 {
		select {
		case <-time.After(in.delay):
		case <-in.life.Done():
			return
		}
	}
	access, err := s.admit(&caller{Plugin: in.plugin})
	if err != nil {
		in.stop(fmt.Errorf("could not start: %w", err))
		return
	}
	defer access.Revoke()
	plan, err := s.plan(in, access)
	if err != nil {
		in.stop(fmt.Errorf("could not start: %w", err))
		return
	}
	in.plan.Store(plan)

	child := &child{life: in.life, name: in.plugin.Name, spawned: in.spawned}
	child.stderr.log = s.opts.Log.Named("plugin").Named(in.plugin.Name)
	client := s.newClient(plan, access, child)
	defer func() {
		child.end()
		if in.conn != nil {
			_ = in.conn.Close()
		}
	}()
	tooSlow := time.AfterFunc(plan.patience, func() {
		in.stop(fmt.Errorf("did not start within %s", plan.patience))
	})
	err = in.connect(client, access, plan.request)
	tooSlow.Stop()
	if err != nil {
		in.stop(fmt.Errorf("could not start: %s", child.explain(err)))
		return
	}
	s.opts.Log.Debug("Plugin started", "plugin", in.plugin.Name, "pid", child.ID())
	close(in.ready)

	select {
	case <-child.process.Done():
		in.stop(fmt.Errorf("crashed (%s)", child.lastWords()))
	case <-in.life.Done():
	}
}

func (s *Supervisor) newClient(plan *launch, access *Access, child *child) *plugin.Client {
	return plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:     reefv1.Handshake,
		Plugins:             reefv1.Services(nil),
		AllowedProtocols:    []plugin.Protocol{plugin.ProtocolGRPC},
		UnixSocketConfig:    &plugin.UnixSocketConfig{TempDir: access.runDir},
		StartTimeout:        2 * plan.patience,
		SkipHostEnv:         true,
		Logger:              s.opts.Log.Named("plugin"),
		Stderr:              &child.stderr,
		PluginLogBufferSize: 4 << 10,
		RunnerFunc: func(_ hclog.Logger, template *exec.Cmd, socketDir string) (runner.Runner, error) {
			child.cmd = exec.Command(plan.argv[0], plan.argv[1:]...)
			child.cmd.Dir = plan.dir
			child.cmd.Env = append(append(template.Env, reefv1.EnvToken+"="+access.Token), plan.env...)
			if runtime.GOOS == "windows" { // Or SQLite would put its temporary files in the system's folder, and fail.
				child.cmd.Env = append(child.cmd.Env, "TMP="+socketDir)
			}
			child.socketDir = socketDir
			child.grant = plan.grant
			child.grant.Write = append(child.grant.Write, socketDir)
			return child, nil
		},
	})
}

func (in *instance) connect(client *plugin.Client, access *Access, request *reefv1.ConfigureRequest) error {
	// go-plugin's own connection would also open streams for its broker and for stdio. Reef uses neither.
	socket, err := client.Start()
	if err != nil {
		return err
	}
	if in.conn, err = reefv1.Dial(socket.String(), access.Token); err != nil {
		return err
	}
	_, err = reefv1.NewPluginClient(in.conn).Configure(in.life, request)
	return err
}

// ping stops a process that is frozen. One that is still starting has a limit of its own.
func (in *instance) ping(patience time.Duration) {
	select {
	case <-in.ready:
	default:
		return
	}
	ctx, cancel := context.WithTimeout(in.life, patience)
	defer cancel()
	_, err := grpc_health_v1.NewHealthClient(in.conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{Service: plugin.GRPCServiceName})
	if status.Code(err) == codes.DeadlineExceeded {
		in.stop(errors.New("stopped responding"))
	}
}
