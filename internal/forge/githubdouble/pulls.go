package githubdouble

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"crosscheck/internal/forge"
)

func (i *issue) renderPull() object {
	rendered := i.renderShared()
	rendered["draft"], rendered["merged_at"], rendered["merge_commit_sha"] = i.draft, nullable(i.merged), nullable(i.mergeCommit)
	rendered["base"] = object{"ref": i.baseBranch, "sha": i.baseCommit, "repo": i.repo.render()}
	rendered["head"] = object{"ref": i.headBranch, "sha": i.headCommit, "repo": i.from.render()}
	return rendered
}

// renderFull adds what a list leaves out.
func (i *issue) renderFull() object {
	rendered := i.renderPull()
	rendered["merged"] = !i.merged.IsZero()
	return rendered
}

func (s *Server) emitPull(action string, pull *issue, login string, payload object) {
	pull.updated = now()
	payload["number"], payload["pull_request"] = pull.number, pull.renderFull()
	s.emit("pull_request", action, pull.repo, login, payload)
}

// takeHead copies the head to the base's repository. Only then does GitHub look at the base again.
func (i *issue) takeHead() error {
	i.headCommit, i.baseCommit = i.from.branch(i.headBranch), i.repo.branch(i.baseBranch)
	if i.headCommit == "" || i.baseCommit == "" {
		return invalid("Validation Failed: no such branch")
	}
	args := []string{"update-ref", forge.HeadRef(i.number), i.headCommit}
	if i.from != i.repo {
		args = []string{"fetch", "--no-tags", i.from.dir, "+" + i.headCommit + ":" + forge.HeadRef(i.number)}
	}
	_, err := i.repo.git(args...)
	return err
}

func (s *Server) followHead(pull *issue, login string) error {
	before, after := pull.headCommit, pull.from.branch(pull.headBranch)
	if after == before || after == "" {
		return nil
	}
	if err := pull.takeHead(); err != nil {
		return err
	}
	if !pull.repo.contains(after, before) {
		pull.forcePushes = append(pull.forcePushes, after)
	}
	s.emitPull("synchronize", pull, login, object{"before": before, "after": after})
	return nil
}

// OpenPull opens a pull request from the branch HeadBranch of the repository head. Of wanted it reads
// Repository, Author, Title, Body, Draft and the two branches.
func (s *Server) OpenPull(wanted forge.PullRequest, head forge.Repo) (number int, err error) {
	err = s.in(wanted.Repository.Repo, func(repo *repository) error {
		pull := repo.addIssue(wanted.Author.Login, wanted.Title, wanted.Body)
		pull.from, pull.draft = s.repos[strings.ToLower(head.String())], wanted.Draft
		pull.baseBranch, pull.headBranch, number = wanted.BaseBranch, wanted.HeadBranch, pull.number
		if err := pull.takeHead(); err != nil {
			return err
		}
		s.emitPull("opened", pull, pull.author, object{})
		return nil
	})
	return number, err
}

// EditPull gives a pull request the Title, Body, Draft, BaseBranch and Open of wanted.
func (s *Server) EditPull(wanted forge.PullRequest, login string) error {
	return s.about(wanted.Repository.Repo, wanted.Number, func(pull *issue) error {
		if pull.title != wanted.Title || pull.body != wanted.Body || pull.baseBranch != wanted.BaseBranch {
			pull.title, pull.body, pull.baseBranch = wanted.Title, wanted.Body, wanted.BaseBranch
			if err := pull.takeHead(); err != nil {
				return err
			}
			s.emitPull("edited", pull, login, object{})
		}
		if pull.draft != wanted.Draft {
			pull.draft = wanted.Draft
			s.emitPull(map[bool]string{true: "converted_to_draft", false: "ready_for_review"}[pull.draft], pull, login, object{})
		}
		if pull.open != wanted.Open {
			pull.open = wanted.Open
			s.emitPull(map[bool]string{true: "reopened", false: "closed"}[pull.open], pull, login, object{})
		}
		return nil
	})
}

// UpdatePull presses "Update branch", which merges the base into the head.
func (s *Server) UpdatePull(name forge.Repo, number int, login string) error {
	return s.about(name, number, func(pull *issue) error {
		base := pull.repo.branch(pull.baseBranch)
		if _, err := pull.from.git("fetch", "--no-tags", pull.repo.dir, base); err != nil {
			return err
		}
		commit, err := pull.from.merge(pull.headCommit, base, fmt.Sprintf("Merge branch '%s' into %s", pull.baseBranch, pull.headBranch), false)
		if err != nil {
			return err
		}
		return s.moveBranch(pull.from, pull.headBranch, commit, login)
	})
}

// MergePull presses the merge button.
func (s *Server) MergePull(name forge.Repo, number int, login string, squash bool) error {
	return s.about(name, number, func(pull *issue) error {
		if pull.repo.queued[pull.baseBranch] {
			return refusal{http.StatusMethodNotAllowed, "Changes must be made through the merge queue"}
		}
		if err := pull.checkMergeable(); err != nil {
			return err
		}
		commit, err := pull.mergeOnto(pull.repo.branch(pull.baseBranch), squash)
		if err != nil {
			return err
		}
		return s.land(pull, commit, login)
	})
}

func (i *issue) checkMergeable() error {
	guarded := i.repo.protected[i.baseBranch] || i.repo.queued[i.baseBranch]
	passed, _ := i.repo.gate(i.headCommit)
	switch {
	case !i.open || i.draft:
		return refusal{http.StatusMethodNotAllowed, "Pull Request is closed or still a draft"}
	case guarded && !passed:
		return refusal{http.StatusMethodNotAllowed, `Required status check "crosscheck" has not passed`}
	case guarded && i.changesRequested():
		return refusal{http.StatusMethodNotAllowed, "Changes requested"}
	}
	return nil
}

func (i *issue) mergeOnto(base string, squash bool) (string, error) {
	message := fmt.Sprintf("Merge pull request #%d from %s/%s\n\n%s", i.number, i.from.Owner, i.headBranch, i.title)
	if squash {
		message = fmt.Sprintf("%s (#%d)", i.title, i.number)
	}
	return i.repo.merge(base, i.headCommit, message, squash)
}

func (s *Server) land(pull *issue, commit, login string) error {
	pull.open, pull.merged, pull.mergeCommit = false, now(), commit
	if err := s.moveBranch(pull.repo, pull.baseBranch, commit, login); err != nil {
		return err
	}
	s.emitPull("closed", pull, login, object{})
	return nil
}

func (s *Server) getPull(c *call) (any, error) {
	return onIssue(c, func(pull *issue) (any, error) { return pull.renderFull(), nil })
}

func (s *Server) listPulls(c *call) (any, error) {
	pulls := filter(c.repo.issues, func(i *issue) bool { return i.from != nil && i.inState(c) })
	if c.URL.Query().Get("sort") == "updated" {
		slices.SortStableFunc(pulls, func(a, b *issue) int { return a.updated.Compare(b.updated) })
	}
	if cmp.Or(c.URL.Query().Get("direction"), "desc") == "desc" {
		slices.Reverse(pulls)
	}
	return page(c, pulls, (*issue).renderPull), nil
}
