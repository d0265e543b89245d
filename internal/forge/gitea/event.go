package gitea

import (
	"encoding/json"
	"fmt"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// payload is what the bot reads of any delivery. The SDK has no types for them.
type payload struct {
	Action             string
	Ref, Before, After string
	Sender             *sdk.User
	Comment            *sdk.Comment
	Issue              struct{ Number int }
	IsPull             bool `json:"is_pull"`
	Repository         struct {
		FullName string `json:"full_name"`
	}
	PullRequest wire.PullPayload `json:"pull_request"`
}

var pullRequestActions = map[string]forge.EventKind{
	"opened":        forge.PullRequestOpened,
	"reopened":      forge.PullRequestOpened,
	"synchronized":  forge.PullRequestPushed,
	"edited":        forge.PullRequestEdited,
	"label_updated": forge.PullRequestEdited,
	"label_cleared": forge.PullRequestEdited,
	"closed":        forge.PullRequestClosed,
	"reviewed":      forge.Reviewed,
}

// ParseEvent implements forge.Webhooks.
func (c *Client) ParseEvent(header http.Header, body []byte) (forge.Event, error) {
	var sent payload
	if err := json.Unmarshal(body, &sent); err != nil {
		return forge.Event{}, fmt.Errorf("the payload is not Gitea's JSON (the webhook's content type must be application/json): %w", err)
	}
	event := forge.Event{Delivery: header.Get("X-Gitea-Delivery"), Sender: user(sent.Sender)}
	event.Repo, _ = forge.ParseRepo(sent.Repository.FullName) // Checked refuses the event where it matters
	switch header.Get("X-Gitea-Event") {
	case "pull_request", "pull_request_approved", "pull_request_rejected":
		event.Kind = pullRequestActions[sent.Action]
		sent.PullRequest.Describe(&event)
	case "issue_comment":
		if sent.IsPull && sent.Comment != nil {
			wire.Comment(&event, sent.Action, sent.Issue.Number, c.comment(event.Repo, sent.Issue.Number, sent.Comment))
		}
	case "push":
		wire.Push(&event, sent.Ref, sent.Before, sent.After)
	}
	return wire.Checked(event)
}
