package crashtest_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/waybill/waybill/connector/sqldb"
	"github.com/waybill/waybill/internal/testserver"
)

// A target is an empty place to load into.
type target struct {
	flag string
	env  []string
	// holds lists all that is there, temporary files and unfinished uploads too.
	holds func() []string
}

// Each kind of target starts its server, and returns a maker of empty targets.
var targets = map[string]func(*testing.T) func(*testing.T) target{
	"folder": func(*testing.T) func(*testing.T) target {
		return func(t *testing.T) target { return folder(t, t.TempDir()) }
	},
	"s3": func(t *testing.T) func(*testing.T) target {
		server := testserver.Versitygw(t)
		return func(t *testing.T) target {
			bucket := server.Bucket(t)
			return target{fmt.Sprintf("--to=s3://%s?endpoint=%s", bucket, server.Endpoint), server.Env(), func() []string { return objectsIn(t, server.Client(), bucket) }}
		}
	},
	"sqlite": func(*testing.T) func(*testing.T) target {
		return func(t *testing.T) target { return tables(t, filepath.Join(t.TempDir(), "target.db"), "INTEGER") }
	},
	"postgresql": func(t *testing.T) func(*testing.T) target {
		url := testserver.PostgreSQL(t)
		return func(t *testing.T) target { return tables(t, url, "SERIAL") }
	},
}

func folder(t *testing.T, dir string) target {
	return target{flag: "--to=" + dir, holds: func() []string { return filesIn(t, dir) }}
}

func describe(t *testing.T, key string, r io.ReadCloser) string {
	defer r.Close()
	sum := sha256.New()
	_, err := io.Copy(sum, r)
	must(t, err)
	return fmt.Sprintf("%s %x", key, sum.Sum(nil))
}

func filesIn(t *testing.T, dir string) (files []string) {
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(key string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		f, err := os.Open(filepath.Join(dir, key))
		if err == nil {
			files = append(files, describe(t, key, f))
		}
		return err
	}))
	return files
}

func objectsIn(t *testing.T, client *s3.Client, bucket string) (objects []string) {
	for pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: &bucket}); pages.HasMorePages(); {
		page, err := pages.NextPage(t.Context())
		must(t, err)
		for _, o := range page.Contents {
			got, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: o.Key})
			must(t, err)
			objects = append(objects, describe(t, *o.Key, got.Body))
		}
	}
	unfinished, err := client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &bucket})
	must(t, err)
	for _, u := range unfinished.Uploads {
		objects = append(objects, "an unfinished upload of "+*u.Key)
	}
	return objects
}

// tables have no unique constraint, so that a duplicate would show.
func tables(t *testing.T, dsn, generated string) target {
	db, err := sqldb.Open(dsn)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	_, err = db.Exec(strings.ReplaceAll(`DROP TABLE IF EXISTS tag; DROP TABLE IF EXISTS document;
		CREATE TABLE document (id GENERATED PRIMARY KEY, legacy TEXT NOT NULL, title TEXT);
		CREATE TABLE tag (document INTEGER NOT NULL, tags TEXT);
		CREATE INDEX document_legacy ON document (legacy); CREATE INDEX tag_document ON tag (document)`, "GENERATED", generated))
	must(t, err)
	return target{flag: "--db=" + dsn, holds: func() (all []string) {
		rows, err := db.Query(`SELECT legacy || ' ' || title FROM document UNION ALL
			SELECT coalesce(legacy, 'no document') || ' ' || tags FROM tag LEFT JOIN document ON document.id = tag.document ORDER BY 1`)
		must(t, err)
		defer rows.Close()
		for rows.Next() {
			var row string
			must(t, rows.Scan(&row))
			all = append(all, row)
		}
		must(t, rows.Err())
		return all
	}}
}
