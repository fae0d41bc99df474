package s3store_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/waybill/waybill/connector/s3store"
	"github.com/waybill/waybill/internal/testserver"
)

const partSize = 5 << 20

// TestMain hides the AWS settings of whoever runs the tests.
func TestMain(m *testing.M) {
	testserver.Setenv(process{}, testserver.S3{Region: "us-east-1", AccessKey: "none", SecretKey: "none"}.Env())
	_, _ = os.Unsetenv("AWS_ENDPOINT_URL"), os.Unsetenv("AWS_ENDPOINT_URL_S3")
	m.Run()
}

type process struct{}

func (process) Setenv(name, value string) { _ = os.Setenv(name, value) }

// A bucket is a new bucket, and a client that sees it without the store.
type bucket struct {
	s3store.Config
	sdk *s3.Client
}

func newBucket(tb testing.TB, s testserver.S3) bucket {
	return bucket{s3store.Config{
		Endpoint: s.Endpoint, Region: s.Region, Bucket: s.Bucket(tb), PartSize: partSize, CopySize: partSize,
		Credentials: credentials.NewStaticCredentialsProvider(s.AccessKey, s.SecretKey, ""),
	}, s.Client()}
}

func (b bucket) store() *s3store.Store { return s3store.New(b.Config) }

func (b bucket) uploads(t *testing.T, key string) int {
	t.Helper()
	out, err := b.sdk.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &b.Bucket, Prefix: &key})
	must(t, err)
	return len(out.Uploads)
}

// mock returns a bucket of gofakes3 whose requests go to handle, except for the
// one that makes the bucket.
func mock(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, fake http.Handler)) bucket {
	made := make(chan struct{})
	defer close(made)
	return newBucket(t, testserver.FakeS3(t, func(fake http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-made:
				handle(w, r, fake)
			default:
				fake.ServeHTTP(w, r)
			}
		})
	}))
}

func refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("X-Amz-Request-Id", "REQUEST-ID")
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><RequestId>REQUEST-ID</RequestId></Error>", code)
}

func isCommit(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
