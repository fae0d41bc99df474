package testserver

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// SSH is a running OpenSSH server that serves SFTP and nothing else.
type SSH struct {
	Addr string // such as "127.0.0.1:4021"
	User string
	// KeyFile holds the private key that logs in, and Signer is that key.
	KeyFile string
	Signer  ssh.Signer
	// KnownHosts is a file that lists HostKey, an Ed25519 key. The server has an
	// ECDSA key too, which a client prefers unless it is told otherwise.
	KnownHosts string
	HostKey    ssh.PublicKey
	// Dir is an empty folder, the one in which a session starts.
	Dir string
}

// OpenSSH starts sshd. Each of settings is a line of sshd_config, such as
// "MaxSessions 1", and wins over the defaults.
func OpenSSH(tb TB, settings ...string) SSH {
	tb.Helper()
	program := Need(tb, "sshd", "apt install openssh-server, and put /usr/sbin on PATH")
	me, err := user.Current()
	check(tb, err)
	if os.Geteuid() == 0 { // root's sshd confines a login to this folder until it is accepted
		_ = os.MkdirAll("/run/sshd", 0o755)
	}
	etc := tempDir(tb)
	write := func(name string, data []byte) string {
		path := filepath.Join(etc, name)
		check(tb, os.WriteFile(path, data, 0o600))
		return path
	}
	writeKey := func(name string, key crypto.PrivateKey) (string, ssh.Signer) {
		block, err := ssh.MarshalPrivateKey(key, "")
		check(tb, err)
		signer, err := ssh.NewSignerFromKey(key)
		check(tb, err)
		return write(name, pem.EncodeToMemory(block)), signer
	}
	_, userKey, err := ed25519.GenerateKey(nil)
	check(tb, err)
	_, edKey, err := ed25519.GenerateKey(nil)
	check(tb, err)
	ecKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(tb, err)
	edFile, host := writeKey("host_ed25519", edKey)
	ecFile, _ := writeKey("host_ecdsa", ecKey)

	s := SSH{User: me.Username, HostKey: host.PublicKey(), Dir: tempDir(tb)}
	s.Addr, _ = reserve(tb)
	s.KeyFile, s.Signer = writeKey("id_ed25519", userKey)
	s.KnownHosts = write("known_hosts", []byte(knownhosts.Line([]string{s.Addr}, s.HostKey)+"\n"))
	config := slices.Concat(settings, []string{
		"ListenAddress " + s.Addr,
		"HostKey " + edFile,
		"HostKey " + ecFile,
		"AuthorizedKeysFile " + write("authorized_keys", ssh.MarshalAuthorizedKey(s.Signer.PublicKey())),
		"PidFile none",
		"UsePAM no",
		"UseDNS no",
		"StrictModes no",
		"PasswordAuthentication no",
		"KbdInteractiveAuthentication no",
		"DisableForwarding yes",
		"Subsystem sftp internal-sftp",
		"ForceCommand internal-sftp -d " + s.Dir,
	})
	cmd := exec.Command(program, "-D", "-e", "-f", write("sshd_config", []byte(strings.Join(config, "\n")+"\n")))
	start(tb, cmd, os.Kill, listening(s.Addr))
	return s
}
