// Package demo holds a small repository whose open pull requests each act out one kind of fault.
package demo

import (
	"context"
	_ "embed"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"crosscheck/internal/git/author"
	"crosscheck/internal/review"
)

//go:embed repository.txtar
var repository []byte

// Main returns the files of the default branch.
func Main() author.Files {
	files := author.Files{}
	for _, file := range txtar.Parse(repository).Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// Build writes the repository into dir, and returns a request for each pull request, less its Repo.
func Build(ctx context.Context, dir string) ([]review.Request, error) {
	repo, err := author.Init(ctx, dir)
	if err != nil {
		return nil, err
	}
	base, err := repo.Commit(ctx, "main", "Ship the gateway and its agent", Main())
	if err != nil {
		return nil, err
	}
	var requests []review.Request
	var open []review.Sibling
	for i, pull := range PullRequests() {
		head, err := repo.Commit(ctx, pull.Branch, pull.Title, pull.Files, base)
		if err != nil {
			return nil, err
		}
		created := time.Now().Add(time.Duration(i-24) * time.Hour)
		open = append(open, review.Sibling{Number: i + 1, Commit: head, Created: created})
		requests = append(requests, review.Request{
			BaseCommit: base, HeadCommit: head,
			PullRequest: review.PullRequest{Number: i + 1, Title: pull.Title, Body: pull.Body, Created: created},
		})
	}
	for i := range requests {
		requests[i].Siblings = slices.Concat(open[:i], open[i+1:])
	}
	return requests, nil
}

// PullRequest is one change on top of Main.
type PullRequest struct {
	Branch string
	Title  string
	Body   string
	// Files holds the files that it changes.
	Files author.Files
}

// edit replaces the last occurrence of a text in a file of Main.
type edit struct{ path, old, new string }

func edited(edits ...edit) author.Files {
	all, changed := Main(), author.Files{}
	for _, e := range edits {
		at := strings.LastIndex(all[e.path], e.old)
		all[e.path] = all[e.path][:at] + e.new + all[e.path][at+len(e.old):]
		changed[e.path] = all[e.path]
	}
	return changed
}

// PullRequests returns the open pull requests, oldest first.
func PullRequests() []PullRequest {
	bump := edit{"chart/Chart.yaml", "version: 1.4.2", "version: 1.4.3"}
	return []PullRequest{
		{
			Branch: "rotate-token", Title: "Rotate the upload token every day",
			Body: "The token used to be written once. Now each start refreshes it.",
			Files: edited(edit{"gateway/tokens.py", "            raise\n",
				"            raise\n        core.patch_namespaced_secret(SECRET, NAMESPACE, body)\n"}),
		},
		{
			Branch: "batch-size", Title: "Make the agent's batch size configurable",
			Body: "Large sites want fewer, larger uploads.",
			Files: edited(
				edit{"agent/main.go", `batchSize := "100"`, `batchSize := cmp.Or(os.Getenv("BATCH_SIZE"), "100")`},
				edit{"agent/main.go", "\t\"log\"\n", "\t\"cmp\"\n\t\"log\"\n"},
				edit{"chart/values.yaml", "logLevel: info\n", "logLevel: info\nbatchSize: 500\n"},
				edit{"chart/templates/deployment.yaml", "            - name: POD_NAMESPACE\n",
					"            - name: BATCH_SIZE\n              value: {{ .Values.batchSize | quote }}\n            - name: POD_NAMESPACE\n"}),
		},
		{
			Branch: "two-replicas", Title: "Run two replicas by default",
			Body:  "One replica drops uploads during a node drain.",
			Files: edited(bump, edit{"chart/values.yaml", "replicas: 1", "replicas: 2"}),
		},
		{
			Branch: "metrics-access", Title: "Let monitoring reach the gateway's metrics",
			Body: "Opens the metrics port, and grants monitoring access to it over the tailnet.\n\n" +
				"The tag will be applied to the proxy in a separate pull request to the infrastructure repository.",
			Files: edited(bump,
				edit{"chart/templates/service.yaml", "      port: 8080\n", "      port: 8080\n    - name: metrics\n      port: 9100\n"},
				edit{"tailnet/policy.hujson", "    \"tag:monitoring\": [\"group:ops\"],\n",
					"    \"tag:monitoring\": [\"group:ops\"],\n    \"tag:gateway\": [\"group:ops\"],\n"},
				edit{"tailnet/policy.hujson", "  ],\n",
					"    {\"src\": [\"tag:monitoring\"], \"dst\": [\"tag:gateway\"], \"ip\": [\"tcp:9100\"]},\n  ],\n"}),
		},
	}
}
