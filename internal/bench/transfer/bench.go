package main

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/waybill/waybill/internal/faultproxy"
	"github.com/waybill/waybill/internal/testserver"
)

// roundTrip is the latency of the jobs with small files.
const roundTrip = 20 * time.Millisecond

type settings struct {
	scale          float64
	untuned, alone bool
	disk           string
}

// A bench is the scratch folder and the servers of one job.
type bench struct {
	settings
	tb  testserver.TB
	dir string
	// env is all that the timed programs see, so they find no credentials,
	// endpoints or settings but the bench's own.
	env []string
}

func newBench(tb testserver.TB, s settings) *bench {
	dir, err := os.MkdirTemp("", "waybill-transfer")
	b := &bench{settings: s, tb: tb, dir: dir}
	b.check(err)
	tb.Cleanup(func() { os.RemoveAll(dir) })
	b.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "RCLONE_CONFIG=" + os.DevNull, "AWS_EC2_METADATA_DISABLED=true"}
	return b
}

func (b *bench) check(err error) {
	if err != nil {
		b.tb.Fatalf("%v", err)
	}
}

func (b *bench) scaled(n int) int { return max(int(float64(n)*b.scale), 1) }

func (b *bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = b.dir, b.env
	return cmd
}

func (b *bench) writeFile(name, text string) string {
	name = filepath.Join(b.dir, name)
	b.check(os.MkdirAll(filepath.Dir(name), 0o700))
	b.check(os.WriteFile(name, []byte(text), 0o600))
	return name
}

// delayed returns an address that leads to a server with latency.
func (b *bench) delayed(address string) string {
	proxy, err := faultproxy.Start(address, roundTrip)
	b.check(err)
	b.tb.Cleanup(proxy.Close)
	return proxy.Addr()
}

func (b *bench) delayedURL(endpoint string) string {
	u, err := url.Parse(endpoint)
	b.check(err)
	u.Host = b.delayed(u.Host)
	return u.String()
}

// A place is one folder, prefix or container, as each program names it.
type place struct {
	location, rclone string
	// holds checks that the place has these files and no others.
	holds func(files) error
	// clear frees the room that it takes.
	clear func() error
}

// A target makes an empty place for each run.
type target func() place

func folderAt(dir string) place {
	return place{dir, dir, func(want files) error { return want.areIn(dir) }, func() error { return os.RemoveAll(dir) }}
}

func (b *bench) folders() place {
	dir, err := os.MkdirTemp(b.dir, "folder")
	b.check(err)
	return folderAt(dir)
}

// folderOf returns a new folder that holds f.
func (b *bench) folderOf(f files) place {
	p := b.folders()
	b.check(f.writeTo(p.location))
	return p
}

// s3 starts versitygw.
func (b *bench) s3(latency bool) target {
	server := testserver.Versitygw(b.tb)
	seen, bucket, prefixes := server, server.Bucket(b.tb), 0
	if latency {
		seen.Endpoint = b.delayedURL(server.Endpoint)
	}
	b.env = slices.Concat(b.env, seen.Env(), []string{
		"S3_ENDPOINT_URL=" + seen.Endpoint,
		"RCLONE_CONFIG_S3_TYPE=s3",
		"RCLONE_CONFIG_S3_PROVIDER=Other",
		"RCLONE_CONFIG_S3_ENDPOINT=" + seen.Endpoint,
		"RCLONE_CONFIG_S3_REGION=" + seen.Region,
		"RCLONE_CONFIG_S3_ACCESS_KEY_ID=" + seen.AccessKey,
		"RCLONE_CONFIG_S3_SECRET_ACCESS_KEY=" + seen.SecretKey,
	})
	return func() place {
		prefixes++
		name := fmt.Sprintf("%s/p%d", bucket, prefixes)
		p := folderAt(filepath.Join(server.Dir, name))
		p.location, p.rclone = "s3://"+name, "s3:"+name
		return p
	}
}

// azure starts Azurite, behind latency.
func (b *bench) azure() target {
	server := testserver.Azurite(b.tb)
	seen := server
	seen.Endpoint = b.delayedURL(server.Endpoint)
	b.env = slices.Concat(b.env, seen.Env(), []string{
		"RCLONE_CONFIG_AZURE_TYPE=azureblob",
		"RCLONE_CONFIG_AZURE_ENDPOINT=" + seen.Endpoint,
		"RCLONE_CONFIG_AZURE_ACCOUNT=" + seen.Account,
		"RCLONE_CONFIG_AZURE_KEY=" + seen.Key,
	})
	return func() place {
		name := server.Container(b.tb)
		client := server.Client(b.tb, name)
		return place{"azblob://" + name, "azure:" + name, func(want files) error { return want.areInContainer(client) }, func() error { return nil }}
	}
}

// sftp starts OpenSSH, behind latency, with f to serve.
func (b *bench) sftp(f files) place {
	// rclone logs in once for each transfer, which sshd would not let it do.
	server := testserver.OpenSSH(b.tb, "MaxStartups 1000")
	b.check(f.writeTo(server.Dir))
	u := url.URL{Scheme: "sftp", User: url.User(server.User), Host: b.delayed(server.Addr), Path: server.Dir}
	hosts := b.writeFile("known_hosts", knownhosts.Line([]string{u.Host}, server.HostKey))
	u.RawQuery = "identity=" + url.PathEscape(server.KeyFile) + "&known_hosts=" + url.PathEscape(hosts)
	b.env = append(b.env,
		"RCLONE_CONFIG_SFTP_TYPE=sftp",
		"RCLONE_CONFIG_SFTP_HOST="+u.Hostname(),
		"RCLONE_CONFIG_SFTP_PORT="+u.Port(),
		"RCLONE_CONFIG_SFTP_USER="+server.User,
		"RCLONE_CONFIG_SFTP_KEY_FILE="+server.KeyFile,
		"RCLONE_CONFIG_SFTP_KNOWN_HOSTS_FILE="+hosts,
		"RCLONE_CONFIG_SFTP_HOST_KEY_ALGORITHMS="+server.HostKey.Type(),
		"RCLONE_CONFIG_SFTP_SHELL_TYPE=none",
	)
	return place{location: u.String(), rclone: "sftp:" + server.Dir}
}
