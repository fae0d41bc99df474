package cli

import (
	"context"
	"flag"
	"slices"
	"strings"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

// Store defines a flag that takes a location: a folder, or a URL that one of
// the openers knows (see [connector.Open]). By the time that the migration is
// built, the result points at that store. It points at nil if the flag is not
// given and its default location is empty. Once an extraction was made with
// such a flag, run, extract and transform refuse to go on without it.
func Store(name, location, usage string, openers ...connector.Opener) *etl.Store {
	f := &storeFlag{location: location, optional: location == "", openers: openers}
	flag.Var(f, name, usage)
	return &f.store
}

// A storeFlag is opened after parsing, as the parser's errors quote the value,
// which may hold a secret.
type storeFlag struct {
	location string
	optional bool
	openers  []connector.Opener
	store    etl.Store
}

func (f *storeFlag) String() string { return f.location }

func (f *storeFlag) Set(location string) error {
	f.location = location
	return nil
}

// openStores opens the locations of the flags that [Store] defined.
func openStores(flags *flag.FlagSet) (first error) {
	flags.VisitAll(func(given *flag.Flag) {
		f, ok := given.Value.(*storeFlag)
		if !ok || first != nil {
			return
		}
		if f.store = nil; f.location == "" && f.optional {
			return
		}
		var err error
		if f.store, err = connector.Open(f.location, f.openers...); err != nil {
			first = Usagef("--%s: %w", given.Name, err)
		}
	})
	return first
}

// checkLocations refuses a command line that lacks an optional location of the
// last extraction. The program would fall back on something else, such as a
// sample, and mix its rule files or records into this migration.
func (s *session) checkLocations(ctx context.Context) error {
	jobs, err := s.work.History(ctx)
	if err != nil {
		return err
	}
	var last etl.Job
	for _, j := range jobs {
		if j.Command == string(etl.StepExtract) && j.Error == "" && !j.Ended.IsZero() {
			last = j
		}
	}
	var missing []string
	s.Flags.VisitAll(func(f *flag.Flag) {
		location, ok := f.Value.(*storeFlag)
		if !ok || location.store != nil || slices.ContainsFunc(s.settings, func(given setting) bool { return given.name == f.Name }) {
			return
		}
		if word := " --" + f.Name + " "; strings.Contains(last.Parameters, word) && !strings.Contains(last.Parameters, word+shellWord("")) {
			missing = append(missing, "--"+f.Name)
		}
	})
	if len(missing) == 0 {
		return nil
	}
	return Usagef("this command lacks %s, but %s was filled by: %s\ngive the same, name another work folder with --work, or say %s= to do without",
		strings.Join(missing, " and "), s.dir, last.Parameters, missing[0])
}

// outStore is [Env].Out. Its folder is set after the migration is built, since
// the default work folder is named for that.
type outStore struct{ connector.Dir }

func (*outStore) Location() string { return human.OutLocation }

// place spells a location, and a key in it if there is one, for the operator.
func (s *session) place(location, key string) string {
	return human.Place(location, key, s.outStore.Dir.Location())
}
