package cloudstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/waybill/waybill/etl"
)

// Version returns an ETag without the quotes that only some replies give it.
func Version(etag string) string { return strings.Trim(etag, `"`) }

// ETag returns a version as a condition needs it.
func ETag(version string) string { return `"` + version + `"` }

// Stat is store.Stat as one of several requests of a call.
func Stat(ctx context.Context, store etl.Store, key string) (object etl.Object, err error) {
	err = etl.Retry(ctx, func(ctx context.Context) error {
		object, err = store.Stat(ctx, key)
		return err
	})
	return object, err
}

// CheckTarget returns the version that a write to key must replace, which is
// empty if the key is free. If the key holds any version but replace, the error
// wraps [fs.ErrExist]. With any error, the version is replace.
func CheckTarget(ctx context.Context, store etl.Store, key, replace string) (string, error) {
	object, err := Stat(ctx, store, key)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err == nil && (replace == "" || object.Version != replace):
		err = fmt.Errorf("write %q in %s: %w", key, store.Location(), fs.ErrExist)
	}
	return replace, err
}

// CheckSource returns why found cannot be copied as the content src, if so.
func CheckSource(from etl.Store, src etl.Content, found etl.Object) error {
	switch {
	case src.Version != "" && found.Version != src.Version:
		return fmt.Errorf("%q in %s has %w: its version is %s, not %s", src.Key, from.Location(), etl.ErrChanged, found.Version, src.Version)
	case src.Size >= 0 && found.Size != src.Size:
		return fmt.Errorf("%q in %s has %w: its size is %d, not %d", src.Key, from.Location(), etl.ErrChanged, found.Size, src.Size)
	case found.Problem != "":
		return fmt.Errorf("%q in %s: %s", src.Key, from.Location(), found.Problem)
	}
	return nil
}

// ExplainCopy tells what the error of a server-side copy means, as a service
// uses the same codes for the source and the target. A refusal that is due to
// neither version becomes [errors.ErrUnsupported]: streaming the bytes then
// either works or meets the real cause.
func ExplainCopy(ctx context.Context, err error, from etl.Store, src etl.Content) error {
	if err == nil || ctx.Err() != nil || etl.IsTransient(err) {
		return err
	}
	found, cause := Stat(ctx, from, src.Key)
	if cause == nil {
		cause = CheckSource(from, src, found)
	}
	switch {
	case cause != nil:
		return cause
	case errors.Is(err, fs.ErrExist):
		return err
	}
	return fmt.Errorf("%w: %s", errors.ErrUnsupported, err.Error())
}

// SetsHeaders reports whether a copy with opts differs from its source. No
// service can change one header and keep the rest, so such a copy has to read
// the source's headers first.
func SetsHeaders(opts etl.PutOptions) bool {
	return opts.MediaType != "" || opts.Encoding != "" || len(opts.Metadata) > 0
}
