package dam

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/waybill/waybill/etl"
)

// Assets returns the source of the assets. Each has its file as its content.
func (c *Client) Assets() etl.Source { return etl.WithStores(etl.PageFunc(c.page), c) }

func (c *Client) page(ctx context.Context, cursor string) (records []*etl.Record, next string, err error) {
	resp, err := c.call(ctx, http.MethodGet, "/assets?after="+url.QueryEscape(cursor), nil)
	if err != nil {
		return nil, "", err
	}
	defer resp.Body.Close()
	var page struct {
		Next   string
		Assets []struct{ ID, Title, Album, Filename, Created, SHA256 string }
	}
	if err := json.NewDecoder(resp.Body).Decode(&page); err != nil {
		return nil, "", err
	}
	for _, a := range page.Assets {
		r := etl.Row(a.ID, []string{"title", "album", "filename", "created"}, []string{a.Title, a.Album, a.Filename, a.Created})
		r.Contents = []etl.Content{{Store: c.Location(), Key: a.ID, Size: etl.UnknownSize, SHA256: a.SHA256}}
		records = append(records, r)
	}
	return records, page.Next, nil
}
