package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// engineFlags returns the flags that every program has.
func (s *session) engineFlags() *flag.FlagSet {
	flags, o := newFlags(), &s.options
	flags.Func("work", "the work `folder` (default ./<migration>-work)", func(dir string) error {
		if s.dir = dir; strings.TrimSpace(dir) == "" {
			return errors.New("name a folder")
		}
		return nil
	})
	flags.Func("workers", "load or verify `n` records at once (default: what suits the target)", positive(&o.Workers))
	flags.Func("bwlimit", "read at most this `rate` of bytes a second, such as 500K or 4M", size(&o.Bandwidth))
	flags.Func("rps", "make at most `n` requests a second, such as 20 or 0.5", func(text string) (err error) {
		if o.Requests, err = strconv.ParseFloat(text, 64); err != nil || !(o.Requests >= 0) || math.IsInf(o.Requests, 0) {
			return errors.New("give a number such as 20 or 0.5")
		}
		return nil
	})
	flags.Func("stall", "retry a call that makes no progress for this `duration` (default 1m)", func(text string) (err error) {
		if o.Stall, err = time.ParseDuration(text); err != nil || o.Stall <= 0 {
			return errors.New("give a duration such as 30s or 5m")
		}
		return nil
	})
	flags.Func("attempts", "try a call at most `n` times (default 8)", positive(&o.Attempts))
	flags.Func("memory", "the `size` of all transfer buffers together (default 64M)", size(&o.Memory))
	return flags
}

func newFlags() *flag.FlagSet { return flag.NewFlagSet("", flag.ContinueOnError) }

// positive parses a count. Zero is refused, as the engine takes it for "any".
func positive(n *int) func(string) error {
	return func(text string) (err error) {
		if *n, err = strconv.Atoi(text); err != nil || *n < 1 {
			return errors.New("give a whole number of 1 or more")
		}
		return nil
	}
}

var sizeSpelling = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([KMGTkmgt])(?:i?B)?|B)?(?:/s)?$`)

// size parses a number of bytes, where K is 1024. "4Mb" is refused, as it may mean bits.
func size(n *int64) func(string) error {
	return func(text string) error {
		if m := sizeSpelling.FindStringSubmatch(text); m != nil {
			number, err := strconv.ParseFloat(m[1], 64)
			number = math.Ceil(math.Ldexp(number, 10*strings.Index(" KMGT", strings.ToUpper(m[2]))))
			if err == nil && number < math.MaxInt64 {
				*n = int64(number)
				return nil
			}
		}
		return errors.New("give a number of bytes such as 500K, 4M or 1.5G")
	}
}

// A bridge lets cobra parse a flag of package flag, and notes what it is given.
type bridge struct {
	session *session
	flags   *flag.FlagSet
	flag    *flag.Flag
	// name is the flag's on the command line.
	name   string
	common bool
}

func (b bridge) String() string { return b.flag.Value.String() }

func (b bridge) Type() string {
	if _, ok := b.flag.Value.(*storeFlag); ok {
		return "location"
	}
	if b.isSwitch() {
		return "bool"
	}
	kind, _ := flag.UnquoteUsage(b.flag)
	return kind
}

func (b bridge) isSwitch() bool {
	v, ok := b.flag.Value.(interface{ IsBoolFlag() bool })
	return ok && v.IsBoolFlag()
}

func (b bridge) Set(value string) error {
	given := setting{b.name, value, b.isSwitch(), b.common}
	b.session.settings = append(b.session.settings, given)
	if err := b.flags.Set(b.flag.Name, value); err != nil {
		return Usagef("%s: %w", given.spell(redact), err)
	}
	return nil
}

// adopt adds flags to a command's. One whose name is taken gets the prefix, so
// that the program's own flags always mean what their author said.
func (s *session) adopt(to *pflag.FlagSet, flags *flag.FlagSet, prefix string) {
	common := s.root.PersistentFlags()
	flags.VisitAll(func(f *flag.Flag) {
		b := bridge{s, flags, f, f.Name, to == common}
		if common.Lookup(b.name) != nil {
			b.name = prefix + "-" + b.name
		}
		added := to.VarPF(b, b.name, "", f.Usage)
		added.DefValue, added.Hidden = redact(f.Name, f.DefValue), isStray(flags, f.Name)
		if b.isSwitch() {
			added.NoOptDefVal = "true"
		}
	})
}

// isStray reports whether a library left a flag in the global set. Most name
// theirs like "test.v", and the rest are those of glog and its kin.
func isStray(flags *flag.FlagSet, name string) bool {
	logging := []string{"v", "vmodule", "logtostderr", "alsologtostderr", "stderrthreshold", "logbuflevel"}
	return strings.Contains(name, ".") ||
		flags.Lookup("logtostderr") != nil && (slices.Contains(logging, name) || strings.HasPrefix(name, "log_"))
}

// doubleDashes respells "-name" as "--name", since package flag takes both.
func doubleDashes(args []string, lookup func(name string) *pflag.Flag) []string {
	args = append([]string{}, args...) // for nil, cobra would read os.Args
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		f := lookup(name)
		if f == nil || !strings.HasPrefix(args[i], "-") {
			continue
		}
		args[i] = "--" + strings.TrimLeft(args[i], "-")
		if !hasValue && f.NoOptDefVal == "" {
			i++
		}
	}
	return args
}

// flagError rewords the parser's errors that quote a value.
func flagError(err error) error {
	if usage, ok := errors.AsType[usageError](err); ok {
		return usage
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name, _, _ := strings.Cut(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), "=")
		err = fmt.Errorf("this command has no flag --%s", name)
	}
	return usageError{err}
}
