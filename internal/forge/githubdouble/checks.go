package githubdouble

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/forge"
)

// Annotation is one of a check run's, as it was sent.
type Annotation struct {
	Path           string
	Line           int    `json:"start_line"`
	Level          string `json:"annotation_level"`
	Title, Message string
}

type checkRun struct {
	Name, Status, Conclusion string
	Commit                   string `json:"head_sha"`
	ExternalID               string `json:"external_id"`
	DetailsURL               string `json:"details_url"`
	Output                   struct {
		Title, Summary string
		Annotations    []Annotation
	}

	id                 int64
	app                string
	started, completed time.Time
}

func (r *checkRun) render() object {
	return object{
		"id": r.id, "name": r.Name, "head_sha": r.Commit, "status": r.Status, "conclusion": nullable(r.Conclusion),
		"external_id": r.ExternalID, "details_url": cmp.Or(r.DetailsURL, "https://app.example.test/"), "app": object{"slug": r.app},
		"started_at": r.started, "completed_at": nullable(r.completed),
		"output": object{"title": r.Output.Title, "summary": r.Output.Summary, "annotations_count": len(r.Output.Annotations)},
	}
}

// writeCheckRun lays a request over a run. Annotations add to those that it has.
func (s *Server) writeCheckRun(c *call, run *checkRun) error {
	next := *run
	next.Output.Annotations = nil
	if err := json.Unmarshal(c.body, &next); err != nil {
		return err
	}
	if next.Conclusion != "" {
		next.Status, next.completed = "completed", now()
	} else if next.Status == "completed" {
		return invalid("Validation Failed: a completed run needs a conclusion")
	}
	for _, annotation := range next.Output.Annotations {
		if annotation.Path == "" || annotation.Message == "" || len(annotation.Message) > 64<<10 || checkLength("title", annotation.Title, 255) != nil {
			return invalid("Validation Failed: annotations is invalid")
		}
	}
	next.Output.Annotations = slices.Concat(run.Output.Annotations, next.Output.Annotations)
	if err := c.repo.checkCommit(next.Commit); err != nil {
		return err
	}
	*run = next
	if !slices.Contains(c.repo.runs, run) {
		c.repo.runs = append(c.repo.runs, run)
	}
	return s.advanceQueue(c.repo)
}

func (s *Server) createCheckRun(c *call) (any, error) {
	run := &checkRun{id: s.nextID(), app: strings.TrimSuffix(c.credential.login, "[bot]"), started: now(), Status: "queued"}
	if err := s.writeCheckRun(c, run); err != nil {
		return nil, err
	}
	return c.created(run.render())
}

func (s *Server) updateCheckRun(c *call) (any, error) {
	run, err := find(c.repo.runs, func(r *checkRun) bool { return r.id == c.number("check_run_id") })
	if err != nil {
		return nil, err
	}
	if run.app+"[bot]" != c.credential.login {
		return nil, errNotAccessible
	}
	if err := s.writeCheckRun(c, run); err != nil {
		return nil, err
	}
	return run.render(), nil
}

// latestRuns gives each App's newest run of a name, newest first.
func (r *repository) latestRuns(commit, name string) (latest []*checkRun) {
	for _, run := range slices.Backward(r.runs) {
		superseded := slices.ContainsFunc(latest, func(newer *checkRun) bool { return newer.app == run.app && newer.Name == run.Name })
		if run.Commit == commit && (name == "" || run.Name == name) && !superseded {
			latest = append(latest, run)
		}
	}
	return latest
}

func (s *Server) listCheckRuns(c *call) (any, error) {
	runs := c.repo.latestRuns(c.PathValue("ref"), c.URL.Query().Get("check_name"))
	return object{"total_count": len(runs), "check_runs": page(c, runs, (*checkRun).render)}, c.repo.checkCommit(c.PathValue("ref"))
}

// Annotations lists those of a commit's gate.
func (s *Server) Annotations(name forge.Repo, commit string) (annotations []Annotation, err error) {
	err = s.in(name, func(repo *repository) error {
		for _, run := range repo.latestRuns(commit, forge.GateName) {
			annotations = append(annotations, run.Output.Annotations...)
		}
		return nil
	})
	return annotations, err
}

// Rerun presses "Re-run" on a commit's gate, or "Re-run all checks". GitHub leaves the run as it is.
func (s *Server) Rerun(name forge.Repo, commit, login string, all bool) error {
	return s.in(name, func(repo *repository) error {
		runs := repo.latestRuns(commit, forge.GateName)
		if len(runs) == 0 {
			return errNotFound
		}
		// GitHub lists no pull request from a fork.
		pulls := filter(repo.issues, func(pull *issue) bool { return pull.from == repo && pull.open && pull.headCommit == commit })
		event, subject := "check_run", runs[0].render()
		if all {
			event, subject = "check_suite", object{"head_sha": commit}
		}
		subject["pull_requests"] = each(pulls, func(pull *issue) object {
			return object{"number": pull.number, "base": object{"repo": object{"id": repo.id}}}
		})
		s.emit(event, "rerequested", repo, login, object{event: subject})
		return nil
	})
}

// gate is what branch protection makes of a commit. A run and a status of one name must both pass.
func (r *repository) gate(commit string) (passed, failed bool) {
	var results []string
	for _, run := range r.latestRuns(commit, forge.GateName) {
		results = append(results, cmp.Or(run.Conclusion, "pending"))
	}
	if latest, err := find(r.statuses, func(s *status) bool { return s.commit == commit && s.Context == forge.GateName }); err == nil {
		results = append(results, latest.State)
	}
	open := filter(results, func(result string) bool { return result != "success" && result != "neutral" && result != "skipped" })
	return len(results) > 0 && len(open) == 0, slices.ContainsFunc(open, func(result string) bool { return result != "pending" })
}
