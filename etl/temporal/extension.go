package temporal

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
)

// An Extension gives a program of package [cli] the command worker, and the
// flags --temporal, --namespace and --task-queue. Without --temporal, the
// program works as before. The zero value connects without TLS.
type Extension struct {
	// Dial, if set, makes the client, such as one with TLS, an API key or a
	// payload codec. It gets options with the flags' address and namespace,
	// and a logger that is silent. The client is closed after the command.
	Dial func(ctx context.Context, opts client.Options) (client.Client, error)
}

// Extend implements [cli.Extension].
func (e Extension) Extend(flags *flag.FlagSet) cli.Additions {
	c := &connection{Extension: e}
	flags.Func("temporal", "load and verify --deep through workers, on the Temporal server at `host:port`", c.setAddress)
	flags.StringVar(&c.namespace, "namespace", client.DefaultNamespace, "the `name` of the Temporal namespace")
	flags.StringVar(&c.taskQueue, "task-queue", DefaultTaskQueue, "the `name` of the task queue that the coordinator and its workers share")
	own := flag.NewFlagSet("", flag.ContinueOnError)
	own.IntVar(&c.batches, "batches", 0, "do `n` batches at once (default 4, or 2 with --bwlimit)")
	return cli.Additions{
		Commands: []cli.Command{{Name: "worker", Summary: "Load and verify for a coordinator on Temporal, until stopped", Flags: own, Run: c.serve}},
		Fleet:    c.fleet,
	}
}

// A connection is the way to Temporal that the flags describe.
type connection struct {
	Extension
	address, namespace, taskQueue string
	batches                       int
}

func (c *connection) setAddress(address string) error {
	if _, port, err := net.SplitHostPort(address); err != nil || port == "" || strings.ContainsAny(address, "/@") {
		return errors.New("give a host and a port, such as localhost:7233")
	}
	c.address = address
	return nil
}

func (c *connection) serve(ctx context.Context, m *etl.Migration, opts etl.Options, log io.Writer) error {
	switch {
	case c.address == "":
		return cli.Usagef("a worker needs --temporal HOST:PORT")
	case c.batches < 0:
		return cli.Usagef("--batches must not be negative")
	}
	temporal, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer temporal.Close()
	return Worker{Client: temporal, TaskQueue: c.taskQueue, Batches: c.batches, Log: log}.Serve(ctx, m, opts)
}

func (c *connection) fleet(ctx context.Context, _ *etl.Migration, log io.Writer) (etl.Fleet, error) {
	if c.address == "" {
		return nil, nil
	}
	temporal, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	return ownFleet{&Fleet{Client: temporal, TaskQueue: c.taskQueue, Log: log}}, nil
}

// An ownFleet closes its client too.
type ownFleet struct{ *Fleet }

func (f ownFleet) Close() error {
	defer f.Client.Close()
	return f.Fleet.Close()
}

// dial connects, and checks the namespace before any stage runs.
func (c *connection) dial(ctx context.Context) (client.Client, error) {
	dial := c.Dial
	if dial == nil {
		dial = client.DialContext
	}
	temporal, err := dial(ctx, client.Options{HostPort: c.address, Namespace: c.namespace, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w; check --temporal, and that the server runs", c.address, err)
	}
	if c.Dial != nil { // its client may be for another namespace
		return temporal, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err = temporal.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: c.namespace})
	if errors.As(err, new(*serviceerror.NamespaceNotFound)) {
		temporal.Close()
		return nil, fmt.Errorf("there is no namespace %q in Temporal at %s; check --namespace", c.namespace, c.address)
	}
	return temporal, nil
}
