package github

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"crosscheck/internal/forge"
)

// rates is how many requests each installation had left at its last answer.
type rates struct {
	mutex sync.Mutex
	left  map[int64]int
}

func (r *rates) note(installationID int64, response *http.Response, err error) {
	left := 0
	if err == nil {
		if left, err = strconv.Atoi(response.Header.Get("X-RateLimit-Remaining")); err != nil {
			return // an Enterprise Server may have no limit
		}
	} else if wait, _ := forge.Passing(err); wait == 0 {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.left == nil {
		r.left = map[int64]int{}
	}
	r.left[installationID] = left
}

func (r *rates) fewest() (left int, known bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.left) == 0 {
		return 0, false
	}
	return slices.Min(slices.Collect(maps.Values(r.left))), true
}
