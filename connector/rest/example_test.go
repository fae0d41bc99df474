package rest_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"

	"github.com/waybill/waybill/connector/rest"
	"github.com/waybill/waybill/etl"
)

// Articles is the source of a wiki that lists its articles a page at a time.
func Articles(base string) etl.PageFunc {
	return func(ctx context.Context, cursor string) (records []*etl.Record, next string, err error) {
		var page struct {
			Next     string
			Articles []struct{ ID, Title string }
		}
		_, err = rest.Call{URL: base + "/articles?after=" + url.QueryEscape(cursor), Into: &page}.Do(ctx)
		for _, article := range page.Articles {
			r := &etl.Record{ID: article.ID}
			r.SetText("title", article.Title)
			records = append(records, r)
		}
		return records, page.Next, err
	}
}

func ExampleCall() {
	pages := map[string]string{
		"":    `{"articles": [{"id": "007", "title": "Packing"}], "next": "007"}`,
		"007": `{"articles": [{"id": "008", "title": "Customs"}]}`,
	}
	wiki := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, pages[r.FormValue("after")])
	}))
	defer wiki.Close()

	for r, err := range Articles(wiki.URL).Records(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.ID, r.Get("title"))
	}
	// Output:
	// 007 Packing
	// 008 Customs
}

func ExampleCheckResponse() {
	err := rest.CheckResponse(&http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"3"}}})
	fmt.Println(err, etl.IsTransient(err))
	// Output: the server answered 429 Too Many Requests true
}
