package s3store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector/s3store"
	"github.com/waybill/waybill/internal/cloudstore/calls"
	"github.com/waybill/waybill/internal/testserver"
)

func TestALocationIsCanonical(t *testing.T) {
	for location, want := range map[string]string{
		"s3://dam/":                              "s3://dam",
		"S3://dam/a b/50%#1/":                    "s3://dam/a b/50%#1",
		"s3://dam/why??":                         "s3://dam/why??",
		"s3://dam/a?region=eu-west-1&plain=true": "s3://dam/a",
		"s3://dam/a?endpoint=https://s3.eu-west-1.amazonaws.com":     "s3://dam/a",
		"s3://dam/a?endpoint=HTTPS://me:secret@Store.Example:443/":   "s3://dam/a?endpoint=https://store.example",
		"s3://dam?endpoint=http://s3-1.us-east-1.elb.amazonaws.com/": "s3://dam?endpoint=http://s3-1.us-east-1.elb.amazonaws.com",
	} {
		for _, spelling := range []string{location, want} {
			s, err := s3store.Open(spelling)
			must(t, err)
			if s.Location() != want {
				t.Errorf("%s is at %s, want %s", spelling, s.Location(), want)
			}
		}
	}
}

func TestAnEndpointCountsWhereverItIsSet(t *testing.T) {
	const endpoint = "http://127.0.0.1:9000"
	file := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(file, []byte("[default]\nendpoint_url = "+endpoint+"\n"), 0o600))
	for name, value := range map[string]string{"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_CONFIG_FILE": file} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			if got := s3store.New(s3store.Config{Bucket: "dam"}).Location(); got != "s3://dam?endpoint="+endpoint {
				t.Errorf("the location is %s", got)
			}
		})
	}
}

func TestOpenReachesTheServerOfTheEnvironment(t *testing.T) {
	server := testserver.FakeS3(t)
	testserver.Setenv(t, server.Env())
	b := newBucket(t, server)
	s, err := s3store.Open("s3://" + b.Bucket + "/in")
	must(t, err)
	calls.MustPut(t, s.(*s3store.Store), "a", []byte("x"))
	calls.MustHold(t, b.store(), "in/a", []byte("x"))
}

func TestABadLocationSaysWhatToWrite(t *testing.T) {
	for location, want := range map[string]string{
		"s3://":                       "no bucket",
		"s3://key:hunter2@dam":        "credentials in the environment",
		"s3://dam?secret=hunter2":     "endpoint, kms-key-id, plain",
		"s3://dam?plain=yes":          "plain=true",
		"s3://dam?endpoint=host:9000": "https://host:port",
		"s3://dam?profile=absent":     "absent",
	} {
		if _, err := s3store.Open(location); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want an error with %q", location, err, want)
		}
	}
	if _, err := s3store.Open("sftp://host/a"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("another scheme: got %v", err)
	}
}

func TestKeysFollowTheRulesOfTheServer(t *testing.T) {
	const other = "http://127.0.0.1:9000"
	for _, c := range []struct {
		config s3store.Config
		key    string
		ok     bool
	}{
		{s3store.Config{}, strings.Repeat("é", 512), true},
		{s3store.Config{Prefix: "p"}, strings.Repeat("é", 512), false},
		{s3store.Config{Plain: true}, strings.Repeat("a", 934), false},
		{s3store.Config{}, "caf\xe9", false},
		{s3store.Config{}, "folder/", false},
		{s3store.Config{}, "a//b\x10", true},
		{s3store.Config{Endpoint: other, Prefix: "/a/b/"}, "c", true},
		{s3store.Config{Endpoint: other, Prefix: "a//b"}, "c", false},
		{s3store.Config{Endpoint: other, Prefix: "../other"}, "c", false},
		{s3store.Config{Endpoint: other}, "a//b", false},
		{s3store.Config{Endpoint: other}, "a/../b", false},
		{s3store.Config{Endpoint: other}, "a\x10b", false},
	} {
		c.config.Bucket = "dam"
		if err := s3store.New(c.config).Traits().CheckKey(c.key); (err == nil) != c.ok {
			t.Errorf("%.20q at %q: got %v", c.key, c.config.Endpoint, err)
		}
	}
}
