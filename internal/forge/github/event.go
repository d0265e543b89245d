package github

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	rest "github.com/google/go-github/v66/github"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// payload is what the bot reads of any delivery. With go-github's types, a change to any
// of the hundreds of other fields could make an event unreadable.
type payload struct {
	Action             string
	Ref, Before, After string
	Sender             *rest.User
	Comment            *rest.IssueComment
	Issue              struct {
		Number      int
		PullRequest *struct{} `json:"pull_request"`
	}
	Repository struct {
		ID       int64
		FullName string `json:"full_name"`
	}
	PullRequest wire.PullPayload `json:"pull_request"`
	CheckRun    checkPayload     `json:"check_run"`
	CheckSuite  checkPayload     `json:"check_suite"`
	MergeGroup  struct {
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
}

type checkPayload struct {
	HeadSHA      string `json:"head_sha"`
	PullRequests []struct {
		Number int
		Base   struct{ Repo struct{ ID int64 } }
	} `json:"pull_requests"`
}

// kinds is keyed by event and action.
var kinds = map[string]forge.EventKind{
	"pull_request.opened":                   forge.PullRequestOpened,
	"pull_request.reopened":                 forge.PullRequestOpened,
	"pull_request.synchronize":              forge.PullRequestPushed,
	"pull_request.edited":                   forge.PullRequestEdited,
	"pull_request.ready_for_review":         forge.PullRequestEdited,
	"pull_request.converted_to_draft":       forge.PullRequestEdited,
	"pull_request.labeled":                  forge.PullRequestEdited,
	"pull_request.unlabeled":                forge.PullRequestEdited,
	"pull_request.closed":                   forge.PullRequestClosed,
	"pull_request_review.submitted":         forge.Reviewed,
	"pull_request_review.dismissed":         forge.Reviewed,
	"check_run.rerequested":                 forge.Rerun,
	"check_suite.rerequested":               forge.Rerun,
	"merge_group.checks_requested":          forge.MergeGroup,
	"installation.created":                  forge.Installed,
	"installation.unsuspend":                forge.Installed,
	"installation.new_permissions_accepted": forge.Installed,
	"installation_repositories.added":       forge.Installed,
}

var queuedNumber = regexp.MustCompile(`/pr-([0-9]{1,9})-[0-9a-f]+$`)

// ParseEvent implements forge.Webhooks.
func (c *Client) ParseEvent(header http.Header, body []byte) (forge.Event, error) {
	var sent payload
	if err := json.Unmarshal(body, &sent); err != nil {
		return forge.Event{}, fmt.Errorf("the payload is not GitHub's JSON (the webhook's content type must be application/json): %w", err)
	}
	name := header.Get("X-GitHub-Event")
	event := forge.Event{Kind: kinds[name+"."+sent.Action], Delivery: header.Get("X-GitHub-Delivery"), Sender: user(sent.Sender)}
	event.Repo, _ = forge.ParseRepo(sent.Repository.FullName) // Checked refuses the event where it matters
	switch name {
	case "pull_request", "pull_request_review":
		sent.PullRequest.Describe(&event)
		event.Before = wire.Commit(sent.Before)
	case "issue_comment":
		if sent.Issue.PullRequest != nil && sent.Comment != nil {
			wire.Comment(&event, sent.Action, sent.Issue.Number, c.comment(event.Repo, sent.Issue.Number, sent.Comment))
		}
	case "push":
		wire.Push(&event, sent.Ref, sent.Before, sent.After)
	case "check_run":
		sent.CheckRun.describe(&event, sent.Repository.ID)
	case "check_suite":
		sent.CheckSuite.describe(&event, sent.Repository.ID)
	case "merge_group":
		group := sent.MergeGroup
		event.Commit, event.Before = wire.Commit(group.HeadSHA), wire.Commit(group.BaseSHA)
		event.Ref, event.Branch = group.HeadRef, strings.TrimPrefix(group.BaseRef, "refs/heads/")
		if match := queuedNumber.FindStringSubmatch(group.HeadRef); match != nil {
			event.Number, _ = strconv.Atoi(match[1])
		}
	}
	return wire.Checked(event)
}

func (p checkPayload) describe(event *forge.Event, repositoryID int64) {
	event.Commit = wire.Commit(p.HeadSHA)
	// GitHub also lists pull requests to other repositories that have this head, and their numbers mean nothing here.
	if len(p.PullRequests) == 1 && p.PullRequests[0].Base.Repo.ID == repositoryID {
		event.Number = p.PullRequests[0].Number
	}
}
