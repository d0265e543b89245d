// Package authortext gives rules what the author has written about a change, and looks up the
// references in it.
package authortext

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/prose"
	"crosscheck/internal/review"
)

// Kind is where a text was written.
type Kind string

// The kinds of text. Their names are published in reports.
const (
	Title       Kind = "title"
	Description Kind = "description"
	Commit      Kind = "commit"
	Comment     Kind = "comment"
)

// Text is one thing that the author wrote.
type Text struct {
	*prose.Document
	Kind Kind
	// Where names the text in prose.
	Where string
	// Final is false for a text after which the pull request could still grow: a comment, or any
	// commit but the last.
	Final bool
}

// Texts is all that the author wrote, in this order: description, title, commits, comments.
type Texts struct {
	All []Text
	// NotCovered is what was too long to read.
	NotCovered []finding.Gap
	length     int
}

const (
	// maxCommits is as many as GitHub lists for a pull request.
	maxCommits = 250
	// maxLength bounds all the texts together.
	maxLength = 512 << 10
)

type textsKey struct{}

// Of reads the texts of a change, once for each review.
func Of(ctx context.Context, change *review.Change) (Texts, error) {
	return review.Memo(change.Merge, textsKey{}, func() (Texts, error) {
		var texts Texts
		request := change.PullRequest
		commits, err := change.Repo.Log(ctx, git.LogQuery{From: change.HeadCommit, Exclude: []string{change.BaseCommit}, Limit: maxCommits + 1})
		if err != nil {
			return texts, err
		}
		if len(commits) > maxCommits {
			texts.NotCovered = append(texts.NotCovered, finding.Gap{Subject: "older commit messages", Reason: fmt.Sprintf("only the newest %d are read", maxCommits)})
			commits = commits[:maxCommits]
		}
		if !dependencyBot.MatchString(request.Author) {
			texts.add(request.Body, Description, "the description", true)
			if len(texts.All) > 0 {
				texts.All[0].Document = texts.All[0].Without(templates(change.Base.Tree)...)
			}
			texts.add(request.Title, Title, "the title", true)
		}
		own := ownCommits(commits, request)
		for i, commit := range slices.Backward(own) {
			texts.add(commit.Body, Commit, "the message of commit "+finding.Code(commit.ID[:8]), i == 0)
		}
		for _, comment := range request.AuthorComments {
			texts.add(comment, Comment, "a comment by the author", false)
		}
		return texts, nil
	})
}

func (t *Texts) add(markdown string, kind Kind, where string, final bool) {
	if strings.TrimSpace(markdown) == "" || t.length > maxLength {
		return
	}
	if t.length += min(len(markdown), prose.MaxLength); t.length > maxLength {
		t.NotCovered = append(t.NotCovered, finding.Gap{Subject: "what comes after " + where, Reason: fmt.Sprintf("only %d KiB of text are read", maxLength>>10)})
	}
	if len(markdown) > prose.MaxLength {
		t.NotCovered = append(t.NotCovered, finding.Gap{Subject: "the end of " + where, Reason: fmt.Sprintf("only the first %d KiB are read", prose.MaxLength>>10)})
	}
	t.All = append(t.All, Text{prose.Parse(markdown), kind, where, final})
}

var (
	// What these write is other projects' release notes.
	dependencyBot = regexp.MustCompile(`(?i)^(dependabot|renovate)\b`)
	squashSubject = regexp.MustCompile(`\(#(\d+)\)$`)
	mergeSubject  = regexp.MustCompile(`^Merge pull request (#\d+|'.*' \(#\d+\))`)
)

// ownCommits leaves out the commits of bots, and those that merged through another pull request.
// Children come before their parents, in the log and in the result.
func ownCommits(log []git.Commit, request review.PullRequest) []git.Commit {
	var own []git.Commit
	reached := map[string]bool{}
	for i, commit := range log {
		if i > 0 && !reached[commit.ID] {
			continue
		}
		for j, parent := range commit.Parents {
			reached[parent] = reached[parent] || j == 0 || !mergeSubject.MatchString(commit.Subject)
		}
		squashed := squashSubject.FindStringSubmatch(commit.Subject)
		// A lone commit may end in the number of its issue.
		elsewhere := squashed != nil && len(log) > 1 && squashed[1] != fmt.Sprint(request.Number) || slices.Contains(request.MergedCommits, commit.ID)
		if len(commit.Parents) < 2 && !elsewhere && !strings.HasSuffix(commit.Author, "[bot]") {
			own = append(own, commit)
		}
	}
	return own
}

func templates(tree *git.Tree) []*prose.Document {
	var found []*prose.Document
	for _, file := range tree.Files() {
		folder, _, nested := strings.Cut(file.Path, "/")
		if nested && !slices.Contains([]string{".github", ".gitea", ".forgejo", "docs"}, folder) && !strings.EqualFold(folder, "pull_request_template") {
			continue
		}
		if name := strings.ToLower(file.Path); strings.Contains(name, "pull_request_template") && path.Ext(name) != ".yml" && path.Ext(name) != ".yaml" {
			if text, err := tree.ReadText(file.Path); err == nil {
				found = append(found, prose.Parse(text))
			}
		}
	}
	return found
}
