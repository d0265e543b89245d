package localgitea

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// object is the body of a request.
type object = map[string]any

type refusal struct {
	request string
	status  int
	body    string
}

func (r *refusal) Error() string { return fmt.Sprintf("%s: %d %s", r.request, r.status, r.body) }

func hasStatus(err error, status int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.status == status
}

// Call uses the API as the account login, and decodes into answer unless that is nil.
func (s *Server) Call(login, method, path string, body object, answer any) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	return s.send(ctx, login, method, "/api/v1"+path, body, answer)
}

func (s *Server) send(ctx context.Context, login, method, path string, body object, answer any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if login != "" {
		request.SetBasicAuth(login, Password)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return &refusal{request: method + " " + path, status: response.StatusCode, body: string(text)}
	}
	if answer == nil {
		return nil
	}
	return json.Unmarshal(text, answer)
}

// create posts, and returns the new thing's id and number.
func (s *Server) create(login, path string, body object) (created identity, err error) {
	err = s.Call(login, http.MethodPost, path, body, &created)
	return created, err
}

func (s *Server) post(login, path string, body object) error {
	return s.Call(login, http.MethodPost, path, body, nil)
}

type identity struct {
	ID     int64
	Number int
	Name   string
}
