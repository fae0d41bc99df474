package testserver

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// S3 is a running server of the S3 protocol.
type S3 struct {
	Endpoint             string // such as "http://127.0.0.1:4021"
	Region               string
	AccessKey, SecretKey string
	// Dir is set by [Versitygw], which keeps an object in Dir/bucket/key.
	Dir string
}

func newS3(endpoint string) S3 {
	return S3{Endpoint: endpoint, Region: "us-east-1", AccessKey: rand.Text()[:20], SecretKey: rand.Text()}
}

// Versitygw starts versitygw, a strict S3 over a folder in TMPDIR.
func Versitygw(tb TB) S3 {
	tb.Helper()
	program := Need(tb, "versitygw", "go install github.com/versity/versitygw/cmd/versitygw@v1.8.0")
	addr, _ := reserve(tb)
	s := newS3("http://" + addr)
	s.Dir = tempDir(tb)
	cmd := exec.Command(program, "--access", s.AccessKey, "--secret", s.SecretKey, "--port", addr,
		"--quiet", "--keep-alive", "posix", s.Dir)
	start(tb, cmd, os.Kill, listening(addr))
	return s
}

// MinIO starts MinIO.
func MinIO(tb TB) S3 {
	tb.Helper()
	program := Need(tb, "minio", "conda install -c conda-forge minio-server")
	addr, _ := reserve(tb)
	s, dir := newS3("http://"+addr), tempDir(tb)
	cmd := exec.Command(program, "server", "--quiet", "--address", addr,
		"--certs-dir", filepath.Join(dir, "certs"), filepath.Join(dir, "data"))
	cmd.Env = append(os.Environ(), "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
		"MINIO_ROOT_USER="+s.AccessKey, "MINIO_ROOT_PASSWORD="+s.SecretKey)
	start(tb, cmd, os.Kill, healthy(s.Endpoint+"/minio/health/cluster"))
	return s
}

// Client returns a client of the server that reads nothing from the environment.
func (s S3) Client() *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &s.Endpoint,
		Region:       s.Region,
		UsePathStyle: true,
		Credentials:  credentials.NewStaticCredentialsProvider(s.AccessKey, s.SecretKey, ""),
	})
}

// Bucket makes an empty bucket and returns its name.
func (s S3) Bucket(tb TB) string {
	tb.Helper()
	name := randomName()
	_, err := s.Client().CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &name})
	check(tb, err)
	return name
}

// Env returns the NAME=value settings that lead an AWS SDK to this server, and
// keep it from looking for credentials anywhere else.
func (s S3) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.Endpoint,
		"AWS_ENDPOINT_URL_S3=" + s.Endpoint,
		"AWS_REGION=" + s.Region,
		"AWS_ACCESS_KEY_ID=" + s.AccessKey,
		"AWS_SECRET_ACCESS_KEY=" + s.SecretKey,
		"AWS_SESSION_TOKEN=",
		"AWS_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

// Setenv applies NAME=value settings for the length of a test.
func Setenv(tb interface{ Setenv(name, value string) }, env []string) {
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		tb.Setenv(name, value)
	}
}

func randomName() string { return "t" + strings.ToLower(rand.Text()[:11]) }
