package git

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrUnrelated is returned for two commits with no common ancestor.
var ErrUnrelated = errors.New("the commits share no history (in a shallow clone, fetch more of it)")

// MergeBase returns the best common ancestor of two commits.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	id, err := r.scratch.line(ctx, "merge-base", "--end-of-options", a, b)
	if answeredNo(err) {
		return "", ErrUnrelated
	}
	return id, err
}

// IsAncestor reports whether a commit is the other one or lies in its history.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, descendant string) (bool, error) {
	_, err := r.scratch.run(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant)
	if answeredNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Merge is the result of a trial merge.
type Merge struct {
	// Tree holds conflict markers in the files that Conflicts lists.
	Tree      string
	Conflicts []string
}

// Merge merges two commits as the forge would, without touching a ref or a working tree.
func (r *Repo) Merge(ctx context.Context, ours, theirs string) (Merge, error) {
	out, err := r.scratch.run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "--end-of-options", ours, theirs)
	fields := records(out, "\x00")
	if err != nil && (!answeredNo(err) || len(fields) == 0) {
		return Merge{}, err
	}
	conflicts := slices.DeleteFunc(fields[1:], func(path string) bool { return path == "" })
	if err != nil && len(conflicts) == 0 {
		// A folder that the two sides moved to different places conflicts without naming a file.
		conflicts = []string{"."}
	}
	return Merge{Tree: fields[0], Conflicts: conflicts}, nil
}

// Commit is one entry of a log.
type Commit struct {
	ID      string
	Parents []string
	Author  string
	// Time is when it was committed. A rebase or a cherry-pick keeps Written.
	Time, Written time.Time
	Subject       string
	Body          string
}

// LogQuery selects commits, by id.
type LogQuery struct {
	From    string
	Exclude []string
	// Paths, if any, keeps the commits that change them.
	Paths       []string
	FirstParent bool
	// Limit of 0 means all.
	Limit int
}

// Log lists commits, children before their parents.
func (r *Repo) Log(ctx context.Context, query LogQuery) ([]Commit, error) {
	args := []string{"log", "-z", "--topo-order", "--format=%H%n%P%n%an%n%ct%n%at%n%s%n%b"}
	if query.FirstParent {
		args = append(args, "--first-parent")
	}
	if query.Limit > 0 {
		args = append(args, "--max-count="+strconv.Itoa(query.Limit))
	}
	if len(query.Paths) > 0 {
		args = append(args, "--full-history")
	}
	args = append(args, "--end-of-options", query.From)
	for _, id := range query.Exclude {
		args = append(args, "^"+id)
	}
	out, err := r.scratch.run(ctx, slices.Concat(args, []string{"--"}, query.Paths)...)
	if err != nil {
		return nil, err
	}
	var commits []Commit
	for _, record := range records(out, "\x00") {
		fields := strings.SplitN(record, "\n", 7)
		if len(fields) < 7 {
			continue
		}
		commits = append(commits, Commit{
			ID: fields[0], Parents: strings.Fields(fields[1]), Author: fields[2], Time: unixTime(fields[3]), Written: unixTime(fields[4]),
			Subject: fields[5], Body: Text(fields[6]),
		})
	}
	return commits, nil
}

func unixTime(text string) time.Time {
	seconds, _ := strconv.ParseInt(text, 10, 64) // A damaged date is no reason to stop.
	return time.Unix(seconds, 0).UTC()
}

// SamePatch reports whether the base has gained a commit that makes the same edits as this one.
func (r *Repo) SamePatch(ctx context.Context, base string, commit Commit) (bool, error) {
	if len(commit.Parents) != 1 {
		return false, nil
	}
	out, err := r.scratch.run(ctx, "cherry", "--end-of-options", base, commit.ID, commit.Parents[0])
	return strings.HasPrefix(out, "-"), err
}
