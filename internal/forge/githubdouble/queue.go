package githubdouble

import (
	"fmt"
	"slices"

	"crosscheck/internal/forge"
)

const queueBot = "github-merge-queue[bot]"

// queueEntry is a pull request in the merge queue, with the commit that would land it.
type queueEntry struct {
	pull   *issue
	squash bool
	parent string
	commit string
}

func (e *queueEntry) branch() string {
	return fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", e.pull.baseBranch, e.pull.number, e.parent)
}

// RequireQueue gives a branch a ruleset that asks for the gate and a merge queue.
func (s *Server) RequireQueue(name forge.Repo, branch string) error {
	return s.in(name, func(repo *repository) error {
		repo.queued[branch] = true
		return nil
	})
}

// Enqueue presses "Merge when ready" on a pull request whose gate has passed, and returns its group's commit.
// It merges when that commit's gate passes and it is first in line. When the gate fails, it leaves the queue
// and stays open, and the groups behind it are built anew.
func (s *Server) Enqueue(name forge.Repo, number int, squash bool) (commit string, err error) {
	err = s.about(name, number, func(pull *issue) error {
		if err := pull.checkMergeable(); err != nil {
			return err
		}
		entry := &queueEntry{pull: pull, squash: squash}
		err := s.enqueue(entry)
		commit = entry.commit
		return err
	})
	return commit, err
}

// Queue lists the numbers in a repository's merge queue, first in line first.
func (s *Server) Queue(name forge.Repo) (numbers []int, err error) {
	err = s.in(name, func(repo *repository) error {
		for _, entry := range repo.queue {
			numbers = append(numbers, entry.pull.number)
		}
		return nil
	})
	return numbers, err
}

func (s *Server) enqueue(entry *queueEntry) (err error) {
	repo, base := entry.pull.repo, entry.pull.baseBranch
	entry.parent = repo.branch(base)
	for _, ahead := range repo.queue {
		if ahead.pull.baseBranch == base {
			entry.parent = ahead.commit
		}
	}
	if entry.commit, err = entry.pull.mergeOnto(entry.parent, entry.squash); err != nil {
		return err
	}
	repo.queue = append(repo.queue, entry)
	if err := s.moveBranch(repo, entry.branch(), entry.commit, queueBot); err != nil {
		return err
	}
	s.emit("merge_group", "checks_requested", repo, queueBot, object{"merge_group": object{
		"head_sha": entry.commit, "head_ref": "refs/heads/" + entry.branch(), "base_sha": entry.parent, "base_ref": "refs/heads/" + base,
	}})
	return nil
}

func (s *Server) advanceQueue(repo *repository) error {
	for len(repo.queue) > 0 {
		first := repo.queue[0]
		passed, failed := repo.gate(first.commit)
		if !passed && !failed {
			return nil
		}
		leaving := []*queueEntry{first}
		if failed {
			leaving = slices.Clone(repo.queue)
		} else if err := s.land(first.pull, first.commit, queueBot); err != nil {
			return err
		}
		repo.queue = repo.queue[len(leaving):]
		if err := s.regroup(repo, leaving); err != nil {
			return err
		}
	}
	return nil
}

// regroup removes the entries' branches, and queues all but the first again.
func (s *Server) regroup(repo *repository, entries []*queueEntry) error {
	for index, entry := range entries {
		err := s.moveBranch(repo, entry.branch(), "", queueBot)
		if err == nil && index > 0 {
			err = s.enqueue(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
