package connectortest_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// A catalogueService is the system behind the sink of the guide.
type catalogueService struct {
	URL string

	mu       sync.Mutex
	versions map[string]string
}

func startCatalogue(t *testing.T) *catalogueService {
	service := &catalogueService{versions: map[string]string{}}
	server := httptest.NewServer(service)
	t.Cleanup(server.Close)
	service.URL = server.URL
	return service
}

func (s *catalogueService) count() (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.versions), nil
}

func (s *catalogueService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	title, err := io.ReadAll(r.Body)
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	id, put, next := r.FormValue("id"), r.Method == http.MethodPut, fmt.Sprintf(`"%x"`, sha256.Sum256(title))
	switch current := s.versions[id]; {
	case current == "" && !put:
		w.WriteHeader(http.StatusNotFound)
	case put && (current == next || current == r.Header.Get("If-Match")):
		s.versions[id] = next
		w.Header().Set("ETag", next)
	case current != r.Header.Get("If-Match"):
		w.WriteHeader(http.StatusPreconditionFailed)
	case r.Method == http.MethodDelete:
		delete(s.versions, id)
	}
}
