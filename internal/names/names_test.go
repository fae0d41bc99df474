package names_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/internal/names"
)

func TestCompareCountsDigitsAsNumbers(t *testing.T) {
	want := []string{"", "007", "7", "9", "10", "99999999999999999999999", "a", "a9", "a9b", "a10"}
	got := slices.Clone(want)
	slices.Reverse(got)
	if slices.SortFunc(got, names.Compare); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCompareIsATotalOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.SliceOfDistinct(rapid.StringMatching(`[019a/-]{0,4}`), rapid.ID).Draw(t, "ids")
		slices.SortFunc(ids, names.Compare)
		for i, a := range ids {
			for _, b := range ids[i+1:] {
				if names.Compare(a, b) >= 0 || names.Compare(b, a) <= 0 {
					t.Fatalf("%q is not before %q", a, b)
				}
			}
		}
	})
}

func TestFoldIgnoresCaseAndForm(t *testing.T) {
	for a, b := range map[string]string{"Logo": "lOGO", "CAF\u00c9": "cafe\u0301", "Straße": "STRASSE", "ΟΔΟΣ": "οδος", "\u13a0": "\uab70"} {
		if names.Fold(a) != names.Fold(b) {
			t.Errorf("%q and %q have different keys", a, b)
		}
	}
	if names.Fold("cafe") == names.Fold("café") {
		t.Error("an accent makes no difference")
	}
}

func TestSuffix(t *testing.T) {
	cut := func(name string) string {
		stem, ext := names.SplitExt(name)
		return stem[:min(len(stem), 8)] + ext
	}
	for _, tt := range []struct {
		name, id, taken string
		clean           func(string) string
		want            string
	}{
		{name: "a.jpg", id: "10", want: "a-10.jpg"},
		{name: ".profile", id: "10", want: ".profile-10"},
		{name: "v1. final", id: "10", want: "v1. final-10"},
		{name: "a.jpg", id: "../x y", want: "a-___x_y.jpg"},
		{name: "A.jpg", id: "10", taken: "a-10.jpg", want: "A-10-2.jpg"},
		{name: "abcdefgh.jpg", id: "10", clean: cut, want: "abcde-10.jpg"},
	} {
		stem, ext := names.SplitExt(tt.name)
		got, err := names.Suffix(stem, ext, tt.id, tt.clean, func(key string) bool { return key != tt.taken })
		if got != tt.want || err != nil {
			t.Errorf("%q with ID %q: got %q, %v; want %q", tt.name, tt.id, got, err, tt.want)
		}
	}
	if got, _ := names.Suffix("a", "", strings.Repeat("x", 500), nil, func(string) bool { return true }); len(got) != 12 {
		t.Errorf("a long ID gave %q", got)
	}
	if _, err := names.Suffix("a", "", "1", func(string) string { return "a" }, func(key string) bool { return key != "a" }); err == nil {
		t.Error("no error from a cleaner that allows one name only")
	}
}
