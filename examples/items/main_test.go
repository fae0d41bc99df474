package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector/sqldb"
	"github.com/waybill/waybill/internal/testserver"
)

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_ITEMS") != "" {
		main()
		return
	}
	m.Run()
}

// A site is a folder to run the program in, and its database.
type site struct {
	*testing.T
	dir, dsn string
}

func newSite(t *testing.T) site {
	dir := t.TempDir()
	return site{t, dir, filepath.Join(dir, "items.db")}
}

// run runs a command on the rows, or on the sample, and checks its exit status.
func (s site) run(command, rows string, status int) string {
	s.Helper()
	self, err := os.Executable()
	cmd := exec.Command(self, append(strings.Fields(command), "--db", s.dsn)...)
	if rows != "" && err == nil {
		err = os.WriteFile(filepath.Join(s.dir, "in.csv"), []byte("item,name,type,price,unit,introduced\n"+rows), 0o600)
		cmd.Args = append(cmd.Args, "--input", "in.csv")
	}
	if err != nil {
		s.Fatal(err)
	}
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "RUN_ITEMS=1")
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		s.Fatalf("items %s: %v; want exit status %d\n%s", command, err, status, out)
	}
	return string(out)
}

// expect checks the one value that a query gives.
func (s site) expect(query, want string) {
	s.Helper()
	db, err := sqldb.Open(s.dsn)
	if err != nil {
		s.Fatal(err)
	}
	defer db.Close()
	var got string
	if err := db.QueryRow(query).Scan(&got); err != nil || got != want {
		s.Errorf("%s: got %q and %v, want %q", query, got, err, want)
	}
}

func (s site) mentions(output string, texts ...string) {
	s.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			s.Errorf("the output lacks %q:\n%s", text, output)
		}
	}
}

const everything = `SELECT string_agg(concat_ws('|', number, name, search_name, type, introduced, unit, price), '; ' ORDER BY number)
	FROM product JOIN product_price ON product_id = id`

func TestSampleLoadsChangesAndRollsBack(t *testing.T) {
	for _, name := range []string{"SQLite", "PostgreSQL"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			if name == "PostgreSQL" {
				s.dsn = testserver.PostgreSQL(t)
			}
			s.run("run", "", 0)
			s.run("run", "", 0)
			s.expect(everything, "00710|Hex bolt M8|HEX BOLT M8|Item|2019-04-23|ea|0.12; 00711|Washer, zinc|WASHER, ZINC|Item|2020-11-30|box|4.50; "+
				"A-200|Maßband 5 m|MASSBAND 5 M|Item|2021-02-15|ea|1249.90; S-001|On-site fitting|ON-SITE FITTING|Service|h|85.00")
			s.run("run --refresh", "00711,Washer,I,5.00,,\n", 3) // the other three are orphans now
			s.expect("SELECT concat_ws('|', id, name, unit, price) FROM product JOIN product_price ON product_id = id WHERE number = '00711'", "2|Washer|ea|5.00")
			s.run("rollback --yes", "", 0)
			s.expect("SELECT (SELECT count(*) FROM product) + (SELECT count(*) FROM product_price)", "0")
		})
	}
}

func TestFlagsSettleWhatTheFileLeavesInDoubt(t *testing.T) {
	s, rows := newSite(t), "1,Caf\xe9,I,\"1,250\",,03.04.2021\n2,Nut,I,1.250,,44259\n3,Pin,I,2,,05.06.21\n4,Peg,I,3\nTotal,,,3,,\n"
	s.mentions(s.run("run", rows, 1), "Encoding")
	s.mentions(s.run("run --encoding windows-1252", rows, 3), "set Decimal", "set Order", "set Epoch", "set Layout", "set Totals", "PadShortRows")
	s.mentions(s.run("run --order sideways", rows, 2), "DayFirst, MonthFirst")
	s.run("run --refresh --encoding windows-1252 --totals exclude --pad-short-rows --decimal , --order day-first --epoch Excel1900 --layout 02.01.06", rows, 0)
	s.expect(everything, "1|Café|CAFÉ|Item|2021-04-03|ea|1.250; 2|Nut|NUT|Item|2021-03-04|ea|1250; 3|Pin|PIN|Item|2021-06-05|ea|2; 4|Peg|PEG|Item|ea|3")
}

// The five ways in which ERP import tools fail their users.

func TestABadRowIsItsOwnErrorAndNoCrash(t *testing.T) {
	s := newSite(t)
	out := s.run("run", "1,Bolt,I,1,,\n2,Nut,I,cheap,,\n3,Pin,I,1,,,too,many\n4,Peg,I,1,,\n", 3)
	s.mentions(out, "in.csv:3", `"cheap"`, "in.csv:4")
	s.expect("SELECT string_agg(number, ' ' ORDER BY number) FROM product", "1 4")
}

func TestOneFieldFeedsSeveral(t *testing.T) {
	s := newSite(t)
	s.run("run", "1,Bolt,I,1,,\n", 0)
	s.expect("SELECT name || ' ' || search_name FROM product", "Bolt BOLT")
}

func TestUnmappedValuesGetADefault(t *testing.T) {
	s := newSite(t)
	s.run("run", "1,Bolt,?,1,,\n2,Nut,,1,kg,\n3,Fitting,s,1, ,\n", 0)
	s.expect("SELECT string_agg(type || ' ' || unit, ', ' ORDER BY number) FROM product JOIN product_price ON product_id = id", "Item ea, Item kg, Service ea")
}

func TestColumnsAreNotAllStrings(t *testing.T) {
	s := newSite(t)
	s.dsn = testserver.PostgreSQL(t)
	s.run("run", "007,Bolt,I,\"1,234,567,890,123,456.10\",,4 Mar 2021\n008,Nut,I,0.20,,\n", 0)
	s.expect("SELECT concat_ws(' ', min(number), sum(price), min(introduced + 1)) FROM product JOIN product_price ON product_id = id", "007 1234567890123456.30 2021-03-05")
}

func TestRequiredFieldsAreMissedWithoutTheDatabase(t *testing.T) {
	s, rows := newSite(t), "1,,I,1,,\n2,"+strings.Repeat("x", 61)+",I,1,,\n3,Pin,I,1,,\n"
	s.run("help", "", 0)
	if files, _ := os.ReadDir(s.dir); len(files) > 0 {
		t.Errorf("help wrote %v", files)
	}
	s.run("extract", rows, 0)
	s.mentions(s.run("transform", rows, 3), "in.csv:2", "required", "in.csv:3", "60")
	s.run("status", rows, 3)
	if _, err := os.Stat(s.dsn); err == nil {
		t.Error("the database was opened before the load")
	}
}
