package githubdouble

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// route is one operation, by its path in the description.
type route struct {
	method, path string
	// needs is asApp, asAnyone, or the permissions of which a token must hold one, as "issues|pull_requests=write".
	needs  string
	handle func(*call) (any, error)
}

const (
	asApp    = "app"
	asAnyone = ""
)

// call is a request that has passed the checks.
type call struct {
	*http.Request
	header     http.Header // of the answer
	status     int
	credential *credential
	repo       *repository
	body       []byte
}

// refusal is an answer with an error status.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return fmt.Sprintf("%d %s", r.status, r.message) }

var errNotFound = refusal{http.StatusNotFound, "Not Found"}

func invalid(message string) error { return refusal{http.StatusUnprocessableEntity, message} }

func (s *Server) endpoint(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client is gone
		}
		c := &call{Request: r, header: w.Header(), status: http.StatusOK, body: body}
		answer, err := s.serve(route, c)
		if err != nil {
			refused, ok := errors.AsType[refusal](err)
			if !ok {
				s.tb.Errorf("GitHub double: %s %s: %v", r.Method, r.URL, err)
				refused = refusal{http.StatusBadRequest, err.Error()}
			}
			c.status = refused.status
			answer, _ = json.Marshal(object{"message": refused.message})
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(c.status)
		_, _ = w.Write(answer) // the client may be gone
	}
}

func (s *Server) serve(route route, c *call) ([]byte, error) {
	operation := s.description.at("paths", route.path, strings.ToLower(route.method))
	if err := checkRequest(operation, c); err != nil {
		return nil, fmt.Errorf("the request departs from the description: %w", err)
	}
	defer s.lock()()
	if err := s.authorize(c, route.needs); err != nil {
		return nil, err
	}
	value, err := route.handle(c)
	if err != nil {
		return nil, err
	}
	response := operation.at("responses", strconv.Itoa(c.status))
	if response.node != nil && c.status == http.StatusNoContent {
		return nil, nil
	}
	answer, err := response.schema().answer(value)
	if err != nil {
		return nil, fmt.Errorf("the answer departs from the description: %w", err)
	}
	if c.Method == http.MethodGet && c.credential != nil {
		return s.unlessUnchanged(c, answer), nil
	}
	return answer, nil
}

// unlessUnchanged answers a conditional request, which is free when nothing has changed.
func (s *Server) unlessUnchanged(c *call, answer []byte) []byte {
	tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(answer))
	c.header.Set("ETag", tag)
	if c.Header.Get("If-None-Match") != tag {
		return answer
	}
	s.requestsLeft++
	c.header.Set("X-RateLimit-Remaining", strconv.Itoa(s.requestsLeft))
	c.header.Del("Link")
	c.status = http.StatusNotModified
	return nil
}

func checkRequest(operation place, c *call) error {
	if operation.node == nil {
		return errors.New("there is no such operation")
	}
	if err := operation.checkQuery(c.URL.Query()); err != nil {
		return err
	}
	if len(c.body) == 0 && operation.at("requestBody", "required").node != true {
		return nil
	}
	var body any
	if err := json.Unmarshal(c.body, &body); err != nil {
		return err
	}
	return operation.at("requestBody").schema().check(body)
}

// read decodes the body, which has passed its schema.
func read[T any](c *call) (body T) {
	if err := json.Unmarshal(c.body, &body); err != nil {
		panic(err)
	}
	return body
}

func (c *call) number(name string) int64 {
	number, _ := strconv.ParseInt(c.PathValue(name), 10, 64) // 0 is nothing's number
	return number
}

func (c *call) created(answer object) (any, error) {
	c.status = http.StatusCreated
	return answer, nil
}

// page gives the part of a list that was asked for, and links to the next.
func page[T any](c *call, items []T, render func(T) object) []object {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(cmp.Or(size, 30), 100), max(number, 1)
	if number*size < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	return each(items[min((number-1)*size, len(items)):min(number*size, len(items))], render)
}

func each[T any](items []T, render func(T) object) []object {
	rendered := []object{}
	for _, item := range items {
		rendered = append(rendered, render(item))
	}
	return rendered
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func find[T any](items []*T, is func(*T) bool) (*T, error) {
	if found := filter(items, is); len(found) > 0 {
		return found[0], nil
	}
	return nil, errNotFound
}

// nullable is null for a zero value.
func nullable[T string | time.Time](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

func checkLength(field, text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return invalid(fmt.Sprintf("Validation Failed: %s is too long (maximum is %d characters)", field, limit))
	}
	return nil
}

func checkBody(text string) error {
	if strings.TrimSpace(text) == "" {
		return invalid("Validation Failed: body cannot be blank")
	}
	return checkLength("body", text, 65536)
}
