package githubdouble

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/forge"
)

// issue is an issue or a pull request.
type issue struct {
	repo             *repository
	number           int
	title, body      string
	author           string
	open             bool
	closeReason      string
	labels           []string
	created, updated time.Time

	from                   *repository // nil unless it is a pull request
	draft                  bool
	baseBranch, baseCommit string
	headBranch, headCommit string
	mergeCommit            string
	merged                 time.Time
	forcePushes            []string
	reviews                []*review
	inline                 []*inlineComment
}

func (r *repository) addIssue(login, title, body string) *issue {
	added := &issue{repo: r, number: len(r.issues) + 1, title: title, body: body, author: login, open: true, created: now(), updated: now()}
	r.issues = append(r.issues, added)
	return added
}

func (r *repository) issue(number int64) (*issue, error) {
	return find(r.issues, func(i *issue) bool { return int64(i.number) == number })
}

// about acts on an issue or a pull request, holding the lock.
func (s *Server) about(name forge.Repo, number int, act func(*issue) error) error {
	return s.in(name, func(repo *repository) error {
		found, err := repo.issue(int64(number))
		if err != nil {
			return err
		}
		return act(found)
	})
}

func (i *issue) state() string {
	if i.open {
		return "open"
	}
	return "closed"
}

func (i *issue) inState(c *call) bool {
	wanted := cmp.Or(c.URL.Query().Get("state"), "open")
	return wanted == "all" || wanted == i.state()
}

// renderShared is what an issue and a pull request both show.
func (i *issue) renderShared() object {
	return object{
		"number": i.number, "title": i.title, "body": nullable(i.body), "user": account(i.author), "state": i.state(),
		"labels": each(i.labels, named), "created_at": i.created, "updated_at": i.updated,
	}
}

func (i *issue) render() object {
	rendered := i.renderShared()
	rendered["state_reason"], rendered["repository_url"] = nullable(i.closeReason), "https://github.example.test/api/v3/repos/"+i.repo.String()
	if i.from != nil {
		rendered["pull_request"] = object{"merged_at": nullable(i.merged)}
	}
	return rendered
}

// FileIssue opens an issue.
func (s *Server) FileIssue(name forge.Repo, login, title string) (number int, err error) {
	err = s.in(name, func(repo *repository) error {
		number = repo.addIssue(login, title, "").number
		return nil
	})
	return number, err
}

// CloseIssue closes an issue as completed, or as not planned.
func (s *Server) CloseIssue(name forge.Repo, number int, _ string, state forge.IssueState) error {
	return s.about(name, number, func(found *issue) error {
		found.open, found.closeReason, found.updated = false, "completed", now()
		if state == forge.IssueDropped {
			found.closeReason = "not_planned"
		}
		return nil
	})
}

// onIssue hands a handler the issue or pull request that the path names.
func onIssue(c *call, handle func(*issue) (any, error)) (any, error) {
	found, err := c.repo.issue(max(c.number("issue_number"), c.number("pull_number")))
	if err != nil || (c.number("pull_number") != 0 && found.from == nil) {
		return nil, errNotFound
	}
	return handle(found)
}

func (s *Server) getIssue(c *call) (any, error) {
	return onIssue(c, func(found *issue) (any, error) { return found.render(), nil })
}

func (s *Server) listIssues(c *call) (any, error) {
	since, _ := time.Parse(time.RFC3339, c.URL.Query().Get("since")) // absent is the zero time
	creator := c.URL.Query().Get("creator")
	issues := filter(c.repo.issues, func(i *issue) bool {
		return i.inState(c) && !i.updated.Before(since) && (creator == "" || creator == i.author)
	})
	slices.Reverse(issues)
	return page(c, issues, (*issue).render), nil
}

func (s *Server) createIssue(c *call) (any, error) {
	sent := read[struct{ Title, Body string }](c)
	if err := cmp.Or(checkLength("title", sent.Title, 256), checkLength("body", sent.Body, 65536)); err != nil {
		return nil, err
	}
	return c.created(c.repo.addIssue(c.credential.login, sent.Title, sent.Body).render())
}

func (s *Server) addLabels(c *call) (any, error) {
	return onIssue(c, func(found *issue) (any, error) {
		for _, label := range read[struct{ Labels []string }](c).Labels {
			if slices.ContainsFunc(found.labels, func(has string) bool { return strings.EqualFold(has, label) }) {
				continue
			}
			found.labels = append(found.labels, label)
			if found.from != nil {
				s.emitPull("labeled", found, c.credential.login, object{})
			}
		}
		return each(found.labels, named), nil
	})
}

func (s *Server) removeLabel(c *call) (any, error) {
	return onIssue(c, func(found *issue) (any, error) {
		i := slices.IndexFunc(found.labels, func(has string) bool { return strings.EqualFold(has, c.PathValue("name")) })
		if i < 0 {
			return nil, errNotFound
		}
		found.labels = slices.Delete(found.labels, i, i+1)
		return each(found.labels, named), nil
	})
}

func (s *Server) listIssueEvents(c *call) (any, error) {
	return onIssue(c, func(found *issue) (any, error) {
		return page(c, found.forcePushes, func(commit string) object {
			return object{"event": "head_ref_force_pushed", "commit_id": commit, "created_at": found.updated}
		}), nil
	})
}
