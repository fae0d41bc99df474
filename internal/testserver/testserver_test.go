package testserver_test

import (
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/waybill/waybill/internal/testserver"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestServersAcceptTheirKeys(t *testing.T) {
	for name, use := range map[string]func(t *testing.T){
		"gofakes3":  func(t *testing.T) { testserver.FakeS3(t).Bucket(t) },
		"versitygw": func(t *testing.T) { testserver.Versitygw(t).Bucket(t) },
		"MinIO":     func(t *testing.T) { testserver.MinIO(t).Bucket(t) },
		"Azurite":   func(t *testing.T) { testserver.Azurite(t).Container(t) },
		"Temporal":  func(t *testing.T) { testserver.Temporal(t) },
		"PostgreSQL": func(t *testing.T) {
			conn, err := pgx.Connect(t.Context(), testserver.PostgreSQL(t))
			must(t, err)
			must(t, conn.Close(t.Context()))
		},
		"OpenSSH": func(t *testing.T) {
			s := testserver.OpenSSH(t)
			conn, err := ssh.Dial("tcp", s.Addr, &ssh.ClientConfig{
				User: s.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(s.Signer)},
				HostKeyCallback: ssh.FixedHostKey(s.HostKey), HostKeyAlgorithms: []string{s.HostKey.Type()},
			})
			must(t, err)
			defer conn.Close()
			client, err := sftp.NewClient(conn)
			must(t, err)
			if files, err := client.ReadDir("."); err != nil || len(files) != 0 {
				t.Errorf("the first folder holds %v, %v; want nothing", files, err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			use(t)
		})
	}
}

func TestRunStopsServersAndReturnsAFailure(t *testing.T) {
	var addr string
	err := testserver.Run(func(tb testserver.TB) error {
		addr = strings.TrimPrefix(testserver.FakeS3(tb).Endpoint, "http://")
		testserver.Need(tb, "no-such-program", "write it")
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "to install it: write it") {
		t.Errorf("got %v, want the advice", err)
	}
	if conn, err := net.Dial("tcp", addr); err == nil {
		conn.Close()
		t.Error("the server still listens")
	}
}
