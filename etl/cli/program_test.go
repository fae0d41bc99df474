package cli_test

import (
	"context"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/etl/etltest"
)

// probe is an extension that notes what it is given.
type probe struct {
	address        string
	options        etl.Options
	fleets, closed int
}

func (p *probe) Extend(flags *flag.FlagSet) cli.Additions {
	flags.StringVar(&p.address, "fleet", "", "the fleet's `address`")
	return cli.Additions{
		Commands: []cli.Command{{Name: "serve", Summary: "Serve", Run: func(_ context.Context, _ *etl.Migration, opts etl.Options, _ io.Writer) error {
			p.options = opts
			return nil
		}}},
		Fleet: func(context.Context, *etl.Migration, io.Writer) (etl.Fleet, error) {
			if p.address == "" {
				return nil, nil
			}
			p.fleets++
			return p, nil
		},
	}
}

func (*probe) Run(context.Context, etl.Batch) ([]byte, error) {
	return nil, etl.Fatal(errors.New("the fleet was asked"))
}

func (*probe) Collect(context.Context, etl.Batch) ([]byte, error) { return nil, fs.ErrNotExist }

func (p *probe) Close() error {
	p.closed++
	return nil
}

// run runs a program of one record, whose own flags take any text.
func run(t *testing.T, p *probe, args ...string) (status int, output string) {
	t.Helper()
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	for _, name := range []string{"db", "api-token", "password", "header-line", "id"} {
		flags.String(name, "", "")
	}
	program := cli.Program{Flags: flags, Extensions: []cli.Extension{p}, Build: func(cli.Env) (*etl.Migration, error) {
		sink := etl.SinkFunc{Target: "test:", Func: func(context.Context, *etl.Item) (etl.Receipt, error) { return etl.Receipt{}, nil }}
		return &etl.Migration{Name: "m", Entities: []etl.Entity{{Name: "rows", Source: etltest.Source(etltest.Record("1")), Sink: sink}}}, nil
	}}
	var out strings.Builder
	return program.Run(t.Context(), args, &out, &out), out.String()
}

func TestFlagsBecomeOptions(t *testing.T) {
	for args, want := range map[string]etl.Options{
		"--bwlimit 500K":           {Bandwidth: 500 << 10},
		"--bwlimit 1.5m":           {Bandwidth: 3 << 19},
		"--bwlimit 4MiB/s":         {Bandwidth: 4 << 20},
		"--bwlimit 1000":           {Bandwidth: 1000},
		"--memory 1G --rps 0.5":    {Memory: 1 << 30, Requests: 0.5},
		"--workers 3 --attempts 2": {Workers: 3, Attempts: 2},
		"--stall 90s":              {Stall: 90 * time.Second},
	} {
		p := new(probe)
		if status, output := run(t, p, strings.Fields("serve "+args)...); status != 0 {
			t.Fatalf("%s: status %d\n%s", args, status, output)
		}
		want.Parameters = "serve " + args
		if diff := cmp.Diff(want, p.options); diff != "" {
			t.Errorf("%s (-want +got):\n%s", args, diff)
		}
	}
	for _, arg := range []string{"--bwlimit=-1", "--bwlimit=4Mb", "--bwlimit=99999999999T", "--rps=NaN", "--stall=5", "--workers=0", "--work="} {
		if status, _ := run(t, new(probe), "serve", arg); status != 2 {
			t.Errorf("%s: status %d, want 2", arg, status)
		}
	}
}

func TestParametersHoldNoSecret(t *testing.T) {
	for _, c := range []struct{ flag, value, want string }{
		{"password", "hunter2", "***"},
		{"api-token", "hunter2", "***"},
		{"header-line", "3", "3"},
		{"db", "sftp://ann@host/dir", "sftp://***@host/dir"},
		{"db", "items.db", "items.db"},
		{"db", "exports/ann@example.org/a.csv", "exports/ann@example.org/a.csv"},
		{"db", "postgres://ann:hunter2@host/db?sslmode=require", "postgres://***@host/db?sslmode=require"},
		{"db", "postgres://ann:hun/t@er#2@host/db", "postgres://***@host/db"},
		{"db", "postgres://ann:hun?ter2@host/db", "postgres://***@host/db"},
		{"db", "postgres://ann:hun?t=er2@host/db", "postgres://***"},
		{"db", "postgres://host/db?password=hunter2&sslmode=require", "postgres://host/db?***&sslmode=require"},
		{"db", "host=h password=hunter2 dbname=d", "host=h password=*** dbname=d"},
		{"db", `password = 'hun\' t=er2' sslpassword=x user=ann`, "password = *** sslpassword=*** user=ann"},
		{"db", "host=h password=a://b user=ann", "host=h password=*** user=ann"},
		{"db", "Server=h;Pwd={hun;t=er2};User Id=ann", "Server=h;Pwd=***;User Id=ann"},
		{"db", "AccountName=a;AccountKey=aHVudGVy==;EndpointSuffix=x", "AccountName=a;AccountKey=***;EndpointSuffix=x"},
		{"db", "ann:hunter2@tcp(host)/db", "***@tcp(host)/db"},
		{"db", "https://host/a?sv=1&sig=hunter2#token=x", "https://host/a?***"},
		{"db", "s3://b/p?endpoint=http://127.0.0.1:9000&region=r", "s3://b/p?endpoint=http://127.0.0.1:9000&region=r"},
		{"db", "s3://b/p?endpoint=http%3A%2F%2Fann%3Ahunter2%40host", "s3://b/p?***"},
	} {
		p := new(probe)
		run(t, p, "serve", "--"+c.flag, c.value)
		if got := strings.Trim(strings.TrimPrefix(p.options.Parameters, "serve --"+c.flag+" "), `'"`); got != c.want {
			t.Errorf("--%s %s is recorded as %s, want %s", c.flag, c.value, got, c.want)
		}
	}
}

func TestOutputHoldsNoSecret(t *testing.T) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	db := flags.String("db", "", "")
	program := cli.Program{Flags: flags, Build: func(cli.Env) (*etl.Migration, error) { return nil, errors.New("cannot open " + *db) }}
	var out strings.Builder
	program.Run(t.Context(), []string{"run", "--db", "postgres://ann:hunter2@host/db"}, &out, &out)
	if want := "Error: cannot open postgres://***@host/db\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
	// A next step is to be run, so it keeps a login that has no password.
	for value, want := range map[string]string{"sftp://ann@host/d": "sftp://ann@host/d", "sftp://ann:hunter2@host/d": "sftp://***@host/d"} {
		if _, output := run(t, new(probe), "status", "--work", t.TempDir(), "--db", value); !strings.Contains(output, want) {
			t.Errorf("the next step lacks %s:\n%s", want, output)
		}
	}
}

func TestExtensionCommandOpensNoWorkFolder(t *testing.T) {
	work := filepath.Join(t.TempDir(), "work")
	status, _ := run(t, new(probe), "serve", "--work", work)
	if _, err := os.Stat(work); status != 0 || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("status %d, and the work folder: %v", status, err)
	}
}

func TestFleetServesLoadsAndIsClosed(t *testing.T) {
	p, work := new(probe), t.TempDir()
	if _, output := run(t, p, "run", "--work", work, "--fleet", "there"); !strings.Contains(output, "the fleet was asked") {
		t.Errorf("the load did not go to the fleet:\n%s", output)
	}
	run(t, p, "status", "--work", work, "--fleet", "there")
	if p.fleets != 1 || p.closed != 1 {
		t.Errorf("%d fleets were made and %d closed, want one", p.fleets, p.closed)
	}
}

func TestProgramsFlagWinsOverACommands(t *testing.T) {
	work := t.TempDir()
	run(t, new(probe), "extract", "--work", work)
	run(t, new(probe), "transform", "--work", work)
	if status, output := run(t, new(probe), "load", "--work", work, "--id", "a column", "--load-id", "1"); status != 0 {
		t.Errorf("status %d\n%s", status, output)
	}
}
