package waybill_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/waybill/waybill"

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command("go", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func TestAProgramLinksOnlyTheSDKsThatItImports(t *testing.T) {
	sdks := map[string]string{
		"AWS": "github.com/aws/", "Azure": "github.com/Azure/", "SSH": "golang.org/x/crypto/ssh",
		"Excel": "github.com/xuri/", "Temporal": "go.temporal.io/", "PostgreSQL": "github.com/jackc/",
	}
	for packages, want := range map[string][]string{
		// A whole program that uses only CSV and folders.
		"./internal/bench/table": nil,
		"./transform ./hierarchy ./sidecar ./etl/etltest ./connector/connectortest ./connector/aem ./connector/sqldb " +
			"./connector/httpstore ./connector/jsonfile ./connector/xmlfile ./connector/fixedwidth": nil,
		"./connector/s3store":      {"AWS"},
		"./connector/azurestore":   {"Azure"},
		"./connector/sftpstore":    {"SSH"},
		"./connector/aem/workbook": {"Excel"},
		"./etl/temporal":           {"Temporal"},
	} {
		deps := goTool(t, append([]string{"list", "-deps"}, strings.Fields(packages)...)...)
		var got []string
		for name, prefix := range sdks {
			if strings.Contains(deps, "\n"+prefix) {
				got = append(got, name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s links %q, want %q", packages, got, want)
		}
	}
}

func TestTheEngineImportsNoOtherPublicPackage(t *testing.T) {
	for dep := range strings.FieldsSeq(goTool(t, "list", "-deps", "./etl")) {
		if rest, ours := strings.CutPrefix(dep, module+"/"); ours && rest != "etl" && !strings.HasPrefix(rest, "internal/") {
			t.Errorf("etl imports %s", rest)
		}
	}
}
