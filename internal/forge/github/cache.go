package github

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

const cacheBudget = 32 << 20

// cache makes reads conditional. GitHub is asked every time, so nothing is ever stale, but "not modified"
// does not count against the rate limit, and most of what a sweep reads has not been.
type cache struct {
	mutex   sync.Mutex
	answers map[string]answer // by URL
	size    int
}

type answer struct {
	tag, link string
	body      []byte
}

// roundTrip may change the request's header.
func (c *cache) roundTrip(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	// Variables come with their values, which are not to be kept.
	if request.Method != http.MethodGet || strings.HasSuffix(request.URL.Path, "variables") {
		return transport.RoundTrip(request)
	}
	known, conditional := c.get(request.URL.String())
	if conditional {
		request.Header.Set("If-None-Match", known.tag)
	}
	response, err := transport.RoundTrip(request)
	switch {
	case err != nil:
		return nil, err
	case conditional && response.StatusCode == http.StatusNotModified:
		response.StatusCode = http.StatusOK
		response.Header.Set("Link", known.link)
	case response.StatusCode == http.StatusOK:
		known = answer{tag: response.Header.Get("ETag"), link: response.Header.Get("Link")}
		if known.body, err = io.ReadAll(response.Body); err != nil {
			return nil, err
		}
		if known.tag != "" && !known.fullLastPage(request) {
			c.put(request.URL.String(), known)
		}
	default:
		return response, nil
	}
	response.Body = io.NopCloser(bytes.NewReader(known.body))
	return response, nil
}

// fullLastPage is true of the one page that can stay the same while the list grows past it.
func (a answer) fullLastPage(request *http.Request) bool {
	var items []struct{}
	size, err := strconv.Atoi(request.URL.Query().Get("per_page"))
	return err == nil && !strings.Contains(a.link, `rel="next"`) && json.Unmarshal(a.body, &items) == nil && len(items) >= size
}

func (c *cache) get(url string) (answer, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	known, ok := c.answers[url]
	return known, ok
}

// put evicts at random. A sweep reads in a cycle, so the least recently used is the very next that it needs.
func (c *cache) put(url string, latest answer) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.answers == nil {
		c.answers = map[string]answer{}
	}
	c.drop(url)
	c.answers[url] = latest
	c.size += latest.size()
	for url := range c.answers {
		if c.size <= cacheBudget {
			break
		}
		c.drop(url)
	}
}

func (c *cache) drop(url string) {
	if known, ok := c.answers[url]; ok {
		c.size -= known.size()
		delete(c.answers, url)
	}
}

// size allows for the key and the map's own share.
func (a answer) size() int { return cap(a.body) + len(a.link) + 512 }
