package main

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	mathrand "math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/internal/faultproxy"
	"github.com/waybill/waybill/internal/testserver"
)

// multipart is a size that S3 and Azure are sent in several parts.
const multipart = 8<<20 + 1

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = mathrand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

// A server is reached through a proxy, and gives out empty locations.
type server struct {
	proxy    *faultproxy.Proxy
	location func() string
}

func proxyTo(t *testing.T, address string) *faultproxy.Proxy {
	proxy := must(faultproxy.Start(address, 0))
	t.Cleanup(proxy.Close)
	return proxy
}

func folders(t *testing.T) server { return server{location: t.TempDir} }

func versitygw(t *testing.T) server { return bucketOn(t, testserver.Versitygw(t)) }

func bucketOn(t *testing.T, s3 testserver.S3) server {
	bucket, proxy := s3.Bucket(t), proxyTo(t, must(url.Parse(s3.Endpoint)).Host)
	s3.Endpoint = "http://" + proxy.Addr()
	testserver.Setenv(t, s3.Env())
	return server{proxy, func() string { return fmt.Sprintf("s3://%s/%s?endpoint=%s", bucket, rand.Text(), s3.Endpoint) }}
}

func azurite(t *testing.T) server {
	azure := testserver.Azurite(t)
	container, host := azure.Container(t), must(url.Parse(azure.Endpoint)).Host
	proxy := proxyTo(t, host)
	azure.Endpoint = strings.Replace(azure.Endpoint, host, proxy.Addr(), 1)
	testserver.Setenv(t, azure.Env())
	return server{proxy, func() string { return fmt.Sprintf("azblob://%s/%s", container, rand.Text()) }}
}

func openSSH(t *testing.T) server {
	sshd := testserver.OpenSSH(t)
	proxy := proxyTo(t, sshd.Addr)
	hosts := folderOf(t, map[string]string{"hosts": knownhosts.Line([]string{proxy.Addr()}, sshd.HostKey)}) + "/hosts"
	return server{proxy, func() string {
		return fmt.Sprintf("sftp://%s@%s/~/%s?identity=%s&known_hosts=%s", sshd.User, proxy.Addr(), rand.Text(), sshd.KeyFile, url.PathEscape(hosts))
	}}
}

func TestEveryPairOfStores(t *testing.T) {
	files := connectortest.AwkwardFiles()
	files["empty file"], files["large file"] = "", noise(1, multipart)
	original := folderOf(t, files)
	servers := map[string]server{"folder": folders(t), "S3": versitygw(t), "Azure": azurite(t), "SFTP": openSSH(t)}
	for fromName, from := range servers {
		source := from.location()
		move(t, t.TempDir(), 0, "run", "--from", original, "--to", source)
		for toName, to := range servers {
			t.Run(fromName+" to "+toName, func(t *testing.T) {
				t.Parallel()
				target := to.location()
				move(t, t.TempDir(), 0, "run", "--from", source, "--to", target)
				wantFiles(t, target, files)
			})
		}
	}
}

func TestStagedFilesAreCopiedWithoutADownload(t *testing.T) {
	const size = 1 << 20
	a, b := noise(1, size), noise(2, size)
	for name, start := range map[string]func(*testing.T) server{"S3": versitygw, "Azure": azurite} {
		t.Run(name, func(t *testing.T) {
			cloud, legacy := start(t), openSSH(t).location()
			staging, final := cloud.location(), cloud.location()
			move(t, t.TempDir(), 0, "run", "--from", folderOf(t, map[string]string{"1": a, "2": b}), "--to", legacy)
			move(t, t.TempDir(), 0, "run", "--from", legacy, "--to", staging)

			before := cloud.proxy.Passed(faultproxy.ToClient)
			for _, err := range (connector.Files{Store: storeAt(t, staging), Sniff: true}).Records(t.Context()) { // as examples/aem does
				succeed(t, err)
			}
			dir := folderOf(t, map[string]string{"names.csv": "from,to\n1,x/a+b.bin\n2,y/b.bin\n"})
			move(t, dir, 0, "run", "--from", staging, "--to", final, "--mapping", "names.csv")
			if received := cloud.proxy.Passed(faultproxy.ToClient) - before; received > size/10 {
				t.Errorf("the second step received %d bytes", received)
			}
			wantFiles(t, final, map[string]string{"x/a+b.bin": a, "y/b.bin": b})
		})
	}
}

func TestWrongCredentialsStopTheRunWithOneMessage(t *testing.T) {
	wrong := base64.StdEncoding.EncodeToString([]byte("not the right one"))
	files := make(map[string]string)
	for i := range 500 {
		files[fmt.Sprint(i)] = "x"
	}
	folder := folderOf(t, files)
	for name, spoil := range map[string]func(t *testing.T) (location string){
		"S3": func(t *testing.T) string {
			defer t.Setenv("AWS_SECRET_ACCESS_KEY", wrong)
			return versitygw(t).location()
		},
		"Azure": func(t *testing.T) string {
			azure := testserver.Azurite(t)
			container := azure.Container(t)
			azure.Key = wrong
			testserver.Setenv(t, azure.Env())
			return "azblob://" + container
		},
		"SFTP": func(t *testing.T) string {
			sshd := testserver.OpenSSH(t)
			return fmt.Sprintf("sftp://%s@%s/~/?identity=%s&known_hosts=%s", sshd.User, sshd.Addr, testserver.OpenSSH(t).KeyFile, sshd.KnownHosts)
		},
	} {
		t.Run(name, func(t *testing.T) {
			location := spoil(t)
			for _, ends := range [][2]string{{folder, location}, {location, t.TempDir()}} {
				out := move(t, t.TempDir(), 1, "run", "--from", ends[0], "--to", ends[1])
				messages := 0
				for line := range strings.Lines(out) {
					if strings.Contains(line, "credentials") || strings.Contains(line, "refused the login") {
						messages++
					}
				}
				if messages != 1 || strings.Contains(out, wrong) || strings.Contains(out, "gave up") {
					t.Errorf("got:\n%s", out)
				}
			}
		})
	}
}
