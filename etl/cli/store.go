package cli

import (
	"flag"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

// Store defines a flag that takes a location: a folder, or a URL that one of
// the openers knows (see [connector.Open]). By the time that the migration is
// built, the result points at that store. It points at nil if the flag is not
// given and its default location is empty.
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

// outStore is [Env].Out. Its folder is set after the migration is built, since
// the default work folder is named for that.
type outStore struct{ connector.Dir }

func (*outStore) Location() string { return human.OutLocation }

// place spells a location, and a key in it if there is one, for the operator.
func (s *session) place(location, key string) string {
	return human.Place(location, key, s.outStore.Dir.Location())
}
