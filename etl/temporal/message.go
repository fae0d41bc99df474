package temporal

import (
	"context"
	"fmt"
	"slices"

	"go.temporal.io/sdk/client"
)

// partSize leaves room, below Temporal's 2 MiB for a payload, for base64 and a codec.
const partSize = 1 << 20

// A message carries any number of bytes. If they do not fit in one payload,
// each part is kept by a workflow of its own, so that no history grows with them.
type message struct {
	Data  []byte   `json:"data,omitempty"`
	Parts []string `json:"parts,omitempty"` // workflow IDs
}

// send makes a message. The ID must be new.
func send(ctx context.Context, c client.Client, queue, id string, data []byte) (m message, _ error) {
	if len(data) <= partSize {
		return message{Data: data}, nil
	}
	for part := range slices.Chunk(data, partSize) {
		opts := client.StartWorkflowOptions{ID: fmt.Sprintf("%s-part-%d", id, len(m.Parts)+1), TaskQueue: queue}
		if _, err := c.ExecuteWorkflow(ctx, opts, partWorkflow, part); err != nil {
			return m, err
		}
		m.Parts = append(m.Parts, opts.ID)
	}
	return m, nil
}

func (m message) receive(ctx context.Context, c client.Client) ([]byte, error) {
	data := m.Data
	for _, id := range m.Parts {
		var part []byte
		if err := c.GetWorkflow(ctx, id, "").Get(ctx, &part); err != nil {
			return nil, err
		}
		data = append(data, part...)
	}
	return data, nil
}
