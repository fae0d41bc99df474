package azurestore_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector/azurestore"
)

// setenv leaves one of the variables that Open reads set.
func setenv(t *testing.T, setting string) {
	for _, name := range []string{"CONNECTION_STRING", "ACCOUNT", "KEY", "SAS_TOKEN"} {
		t.Setenv("AZURE_STORAGE_"+name, "")
	}
	if name, value, ok := strings.Cut(setting, "="); ok {
		t.Setenv("AZURE_STORAGE_"+name, value)
	}
}

func TestALocationIsCanonical(t *testing.T) {
	const acme = "https://acme.blob.core.windows.net"
	for _, c := range []struct{ env, location, want string }{
		{"", "https://ACME.blob.core.windows.net:443/dam/a%20b/?sv=1&sig=hunter2", acme + "/dam/a%20b"},
		{"ACCOUNT=acme", "azblob://dam/a b/50%#1/", acme + "/dam/a%20b/50%25%231"},
		{"CONNECTION_STRING=AccountName=acme;AccountKey=aaaa", "azblob://dam", acme + "/dam"},
		{"CONNECTION_STRING=AccountName=other;AccountKey=aaaa", acme + "/dam", acme + "/dam"},
		{"CONNECTION_STRING=BlobEndpoint=http://127.0.0.1:10000/dev;SharedAccessSignature=sig=hunter2", "azblob://dam/a", "http://127.0.0.1:10000/dev/dam/a"},
	} {
		setenv(t, c.env)
		s, err := azurestore.Open(c.location)
		must(t, err)
		if s.Location() != c.want {
			t.Errorf("%s with %s is at %s, want %s", c.location, c.env, s.Location(), c.want)
		}
	}
}

func TestABadLocationSaysWhatToWrite(t *testing.T) {
	for _, c := range []struct{ env, location, want string }{
		{"", "azblob://dam", "AZURE_STORAGE_ACCOUNT"},
		{"ACCOUNT=acme", "azblob://dam?sig=hunter2", "AZURE_STORAGE_SAS_TOKEN"},
		{"", "https://acme.blob.core.windows.net/?sig=hunter2", "no container"},
		{"", "https://acme.blob.core.windows.net/dam/take#2", "%23"},
		{"CONNECTION_STRING=AccountName=acme;AccountKey=hunter2", "azblob://dam", "base64 AccountKey"},
	} {
		setenv(t, c.env)
		if _, err := azurestore.Open(c.location); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want an error with %q", c.location, err, c.want)
		}
	}
	for _, location := range []string{"azblob", "s3://dam", "https://dam.example/a", "https://acme.blob.core.windows.net.example/dam"} {
		if _, err := azurestore.Open(location); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: got %v, want it left to another store", location, err)
		}
	}
}

func TestKeysThatAzureWouldChangeAreRefused(t *testing.T) {
	check := azurestore.New(azurestore.Config{ConnectionString: "AccountName=acme;AccountKey=aaaa", Container: "dam", Prefix: "p"}).Traits().CheckKey
	for _, key := range []string{"report", "report ", "take#2 100%.mov", ".hidden", strings.Repeat("é", 1022)} {
		if err := check(key); err != nil {
			t.Errorf("%.20q: %v", key, err)
		}
	}
	for _, key := range []string{
		"", "report.", "a./b", `a\b`, "a/", "a//b", "../a", "a\x10", "a\u0081", "a\uFFFE", "caf\xe9",
		strings.Repeat("é", 1023), strings.Repeat("a/", 253) + "a",
	} {
		if check(key) == nil {
			t.Errorf("%.20q is accepted", key)
		}
	}
}
