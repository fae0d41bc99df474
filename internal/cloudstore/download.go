package cloudstore

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/redact"
)

// Download finishes the reply to a read that starts at offset. The size of object is
// still the reply's length, and becomes the whole object's.
func Download(body io.ReadCloser, object etl.Object, offset int64, contentRange string) (io.ReadCloser, etl.Object, error) {
	if offset > 0 || contentRange != "" {
		span, total, _ := strings.Cut(contentRange, "/")
		size, err := strconv.ParseInt(total, 10, 64)
		if err != nil || !strings.HasPrefix(span, fmt.Sprintf("bytes %d-", offset)) {
			_ = body.Close()
			return nil, etl.Object{}, fmt.Errorf("read %q: the server cannot send an object from byte %d on", object.Key, offset)
		}
		object.Size = size
	}
	return scrubbed{body}, object, nil
}

// PastTheEnd answers a read whose offset the service found to be out of range.
func PastTheEnd(ctx context.Context, store etl.Store, key string) (io.ReadCloser, etl.Object, error) {
	object, err := store.Stat(ctx, key)
	if err != nil {
		return nil, etl.Object{}, err
	}
	return http.NoBody, object, nil
}

type scrubbed struct{ io.ReadCloser }

func (s scrubbed) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // readers return a bare EOF
		err = redact.Error(err)
	}
	return n, err
}
