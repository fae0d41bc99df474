package s3store

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/etl"
)

// Open returns the store at a location of the form
//
//	s3://bucket/prefix?option=value&option=value
//
// The prefix is taken as it is written, up to the last "?". The options are
// endpoint, region, profile, storage-class, kms-key-id and plain, and set the
// fields of [Config]. Another scheme gives [errors.ErrUnsupported].
func Open(location string) (etl.Store, error) {
	scheme, rest, ok := strings.Cut(location, "://")
	if !ok || !strings.EqualFold(scheme, "s3") {
		return nil, errors.ErrUnsupported
	}
	var config Config
	if i := strings.LastIndexByte(rest, '?'); i >= 0 {
		if err := config.setOptions(rest[i+1:]); err != nil {
			return nil, fmt.Errorf("S3 location: %w", err)
		}
		rest = rest[:i]
	}
	config.Bucket, config.Prefix, _ = strings.Cut(rest, "/")
	if strings.ContainsAny(config.Bucket, ":@") {
		return nil, errors.New("S3 location: write s3://bucket/prefix, with a server as ?endpoint=URL and credentials in the environment")
	}
	s := New(config)
	if err := s.service().err; err != nil {
		return nil, err
	}
	return s, nil
}

func (c *Config) setOptions(query string) error {
	values, err := url.ParseQuery(query)
	if err != nil {
		return fmt.Errorf("options: %w", err)
	}
	plain := "false"
	options := map[string]*string{
		"endpoint": &c.Endpoint, "region": &c.Region, "profile": &c.Profile,
		"storage-class": &c.StorageClass, "kms-key-id": &c.KMSKeyID, "plain": &plain,
	}
	for name := range values {
		field, ok := options[name]
		if !ok {
			return fmt.Errorf("%q is not one of the options %s", name, strings.Join(slices.Sorted(maps.Keys(options)), ", "))
		}
		*field = values.Get(name)
	}
	if c.Plain, err = strconv.ParseBool(plain); err != nil {
		return fmt.Errorf("plain is %q; write plain=true", plain)
	}
	return nil
}
